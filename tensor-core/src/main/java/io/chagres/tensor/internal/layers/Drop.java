package io.chagres.tensor.internal.layers;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Node;
import io.chagres.tensor.internal.loops.Loop;
import io.chagres.tensor.internal.loops.Loops;
import io.chagres.tensor.internal.loops.Span;
import io.chagres.tensor.internal.parallel.Primitives;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * Dropout. Whether a value is kept is a hash of the seed and of its position, so threads need no order, and the backward
 * pass works the mask out again.
 */
public record Drop(double share, long seed) {
    private static final int TILE = 1024;
    private static final int UNIT = 16 * TILE;

    /** The elements of scratch space that it needs. */
    static final int SCRATCH = 2 * TILE;

    private static final int[] POSITIONS =
            IntStream.range(0, TILE).map(i -> i * 0x9E3779B9).toArray();

    public Tensor of(Tensor input) {
        return Node.record(masked(input), List.of(input), grad -> _ -> masked(grad));
    }

    private Tensor masked(Tensor input) {
        Tensor x = Primitives.plain(input);
        Tensor y = Primitives.uninitialized(x.dtype(), x.shape());
        Kernels kernels = Kernels.of(x);
        Primitives.parallel(
                Math.ceilDiv(x.size(), UNIT), 2 * x.size(), SCRATCH, List.of(y, x), (unit, spans, scratch) -> {
                    long first = (long) unit * UNIT;
                    mask(
                            kernels,
                            first,
                            Math.min(UNIT, x.size() - first),
                            spans[0].skip(first),
                            spans[1].skip(first),
                            scratch);
                });
        return y;
    }

    /** Drops some of {@code count} adjacent values, the first of which has that position. */
    void mask(Kernels kernels, long position, long count, Span out, Span in, Span scratch) {
        int[] kept = new int[TILE];
        MemorySegment memory = scratch.memory();
        long factors = scratch.offset() * kernels.dtype().byteSize();
        long flags = factors + (long) TILE * kernels.dtype().byteSize();
        Loop cast = Loops.cast(DType.INT32, kernels.dtype());
        for (long done = 0; done < count; done += TILE) {
            int size = (int) Math.min(TILE, count - done);
            long key = new SplittableRandom(seed + position + done).nextLong();
            draw(kept, (int) key, (int) (key >>> 32), (int) (share * (1 << 24)));
            MemorySegment.copy(kept, 0, memory, ValueLayout.JAVA_INT_UNALIGNED, flags, size);
            cast.run(memory, factors, memory, flags, memory, flags, memory, flags, size);
            kernels.rows().scaledProduct(1, size, out.skip(done), in.skip(done), scratch, 1 / (1 - share));
        }
    }

    /** It has no branch, so that the compiler vectorizes it. */
    private static void draw(int[] kept, int first, int second, int dropped) {
        for (int i = 0; i < TILE; i++) {
            int bits = POSITIONS[i] + first;
            bits = (bits ^ (bits >>> 16)) * 0x85EBCA6B + second;
            bits = (bits ^ (bits >>> 13)) * 0xC2B2AE35;
            kept[i] = (dropped - 1 - (bits >>> 8)) >>> 31;
        }
    }
}
