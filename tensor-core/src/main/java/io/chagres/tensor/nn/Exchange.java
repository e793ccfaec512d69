package io.chagres.tensor.nn;

import io.chagres.memory.Scope;
import io.chagres.tensor.Tensor;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A trainer's sums over its peers. The gradient goes in buckets, from the last weights to the first, on a thread of its
 * own while the backward pass computes the earlier ones. All ranks send them in that order, whenever each is complete.
 */
final class Exchange implements AutoCloseable {
    /** A smaller one would cost more in latency than it hides. */
    private static final long LEAST_BUCKET_BYTES = 1 << 18;

    /** @param first the index of its first weight */
    private record Bucket(int first, Tensor values) {}

    private final @Nullable Peers peers;
    private final boolean overlaps;
    private final List<Bucket> buckets = new ArrayList<>();
    private final int weights;
    private final BitSet missing = new BitSet();
    private final Deque<Future<?>> pending = new ArrayDeque<>();
    private @Nullable ExecutorService thread;
    private int sent;

    /**
     * @param peers null for a trainer that works alone
     * @param parts the view of each weight in the gradient
     * @param overlaps false if the ranks might differ in how buckets and other sums interleave
     */
    Exchange(@Nullable Peers peers, Tensor gradient, List<Tensor> parts, boolean overlaps) {
        this.peers = peers;
        this.overlaps = overlaps;
        this.weights = parts.size();
        long end = gradient.size();
        long start = end;
        for (int i = weights - 1; i >= 0; i--) {
            start -= parts.get(i).size();
            if (i == 0 || (end - start) * gradient.dtype().byteSize() >= LEAST_BUCKET_BYTES) {
                buckets.add(new Bucket(i, gradient.narrow(0, start, end - start)));
                end = start;
            }
        }
    }

    /** Adds up in place, after all buckets that are under way, and returns its argument. */
    Tensor sum(Tensor tensor) {
        await();
        return send(tensor);
    }

    double[] sum(double[] values) {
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

    /** Runs a backward pass, which reports each weight whose gradient it has written, and sums the whole gradient. */
    void during(Consumer<IntConsumer> backward) {
        missing.set(0, weights);
        sent = 0;
        try {
            backward.accept(this::written);
        } catch (RuntimeException | Error e) {
            close();
            throw e;
        }
        await();
        buckets.subList(sent, buckets.size()).forEach(bucket -> send(bucket.values));
    }

    /** The first bucket is left to the caller's thread, which has nothing else to do by then. */
    private void written(int weight) {
        missing.clear(weight);
        while (peers != null && overlaps && sent + 1 < buckets.size() && missing.length() <= buckets.get(sent).first) {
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
