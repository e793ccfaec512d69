package io.chagres.tensor.internal.training;

import io.chagres.memory.Scope;
import io.chagres.tensor.Tensor;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A trainer's sums over its peers. The gradient goes in buckets, from the last weights to the first, on a thread of its
 * own while the backward pass computes the earlier ones. All ranks send them in that order, whenever each is complete.
 */
public final class GradientSync implements AutoCloseable {
    /** A smaller one would cost more in latency than it hides. */
    private static final long LEAST_BUCKET_BYTES = 1 << 18;

    /** Each band of a matrix makes BLAS copy the layer's input once more, and its thread takes a core from the next band. */
    private static final long LEAST_BAND_BYTES = 1 << 20;

    private static final int MOST_BANDS = 4;

    /** Replaces a tensor by its sum over all ranks. */
    public interface AllReduce {
        void sum(Tensor tensor) throws IOException;
    }

    /** @param start where it is in the gradient */
    private record Bucket(long start, Tensor values) {}

    private final @Nullable AllReduce peers;
    private final boolean overlaps;
    private final List<Tensor> parts;
    private final List<Bucket> buckets = new ArrayList<>();

    /** Where each part starts in the gradient, and then its size. */
    private final long[] starts;

    /** For each part, where that begins which the backward pass has written of it. */
    private final long[] writtenFrom;

    private final Deque<Future<?>> pending = new ArrayDeque<>();
    private @Nullable ExecutorService thread;
    private int lastMissing;
    private int sent;
    private int ranks;

    /**
     * @param peers null for a trainer that works alone
     * @param parts the view of each weight in the gradient
     * @param overlaps false if the ranks might differ in how buckets and other sums interleave
     */
    public GradientSync(@Nullable AllReduce peers, Tensor gradient, List<Tensor> parts, boolean overlaps) {
        this.peers = peers;
        this.overlaps = overlaps && peers != null;
        this.parts = parts;
        this.starts = new long[parts.size() + 1];
        this.writtenFrom = new long[parts.size()];
        for (int part = 0; part < parts.size(); part++) {
            starts[part + 1] = starts[part] + parts.get(part).size();
        }
        long end = gradient.size();
        for (int part = parts.size() - 1; part >= 0; part--) {
            for (int row : bands(part)) {
                long start = offset(part, row);
                if (start == 0 || (end - start) * gradient.dtype().byteSize() >= LEAST_BUCKET_BYTES) {
                    buckets.add(new Bucket(start, gradient.narrow(0, start, end - start)));
                    end = start;
                }
            }
        }
    }

    /**
     * The first rows of the bands in which a part should be written, from the last to 0. A wide first layer has most of the
     * gradient, and nothing comes after it, so its first bands must travel while its last are computed.
     */
    public int[] bands(int part) {
        Tensor weight = parts.get(part);
        if (!overlaps || weight.ndim() != 2) {
            return new int[1];
        }
        long worthwhile = weight.size() * weight.dtype().byteSize() / LEAST_BAND_BYTES;
        int count = Math.clamp(Math.min(worthwhile, weight.size(0) / 32), 1, MOST_BANDS);
        return IntStream.range(0, count)
                .map(band -> Math.toIntExact(weight.size(0) * (count - 1 - band) / count) & -16)
                .toArray();
    }

    private long offset(int part, int row) {
        return starts[part] + (row == 0 ? 0 : row * parts.get(part).size(1));
    }

    /** How many there are. Every rank must make the first call at the same point. */
    public int ranks() {
        if (ranks == 0) {
            ranks = (int) sum(new double[] {1})[0];
        }
        return ranks;
    }

    /** Adds up in place, after all buckets that are under way, and returns its argument. */
    public Tensor sum(Tensor tensor) {
        await();
        return send(tensor);
    }

    public double[] sum(double[] values) {
        if (peers == null) {
            return values;
        }
        try (Scope temporary = Scope.open()) {
            return sum(Tensor.of(values)).toDoubleArray();
        }
    }

    private Tensor send(Tensor tensor) {
        try {
            if (peers != null) {
                peers.sum(tensor);
            }
            return tensor;
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
    }

    /** Runs a backward pass, which reports what it has {@link #written}, and sums the whole gradient. */
    public void during(Runnable backward) {
        System.arraycopy(starts, 1, writtenFrom, 0, writtenFrom.length);
        lastMissing = parts.size() - 1;
        sent = 0;
        try {
            backward.run();
        } catch (RuntimeException | Error e) {
            close();
            throw e;
        }
        await();
        for (int i = sent; i < buckets.size(); i++) {
            send(buckets.get(i).values);
        }
    }

    /** A part is complete from that row on. The first bucket is left to the caller's thread, which has nothing else to do by then. */
    public void written(int part, int row) {
        writtenFrom[part] = offset(part, row);
        while (lastMissing > 0 && writtenFrom[lastMissing] == starts[lastMissing]) {
            lastMissing--;
        }
        while (overlaps && sent + 1 < buckets.size() && writtenFrom[lastMissing] <= buckets.get(sent).start) {
            if (thread == null) {
                thread = Executors.newSingleThreadExecutor(
                        Thread.ofPlatform().name("chagres-gradients").daemon().factory());
            }
            Tensor values = buckets.get(sent++).values;
            pending.add(thread.submit(() -> send(values)));
        }
    }

    private void await() {
        try {
            while (!pending.isEmpty()) {
                pending.remove().get();
            }
        } catch (InterruptedException e) {
            close();
            Thread.currentThread().interrupt();
            throw new UncheckedIOException(new InterruptedIOException("step: interrupted while summing the gradient"));
        } catch (ExecutionException e) {
            close();
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
        }
    }

    /** Interrupts what is under way, and returns once nothing touches the gradient. */
    @Override
    public void close() {
        if (thread != null) {
            thread.shutdownNow();
            thread.close();
            thread = null;
        }
        pending.clear();
    }
}
