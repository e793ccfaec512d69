package io.chagres.collectives;

import io.chagres.tensor.DType;
import io.chagres.tensor.internal.Loop;
import io.chagres.tensor.internal.Loops;
import io.chagres.tensor.internal.Op;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** The commonest reduction, the sum of floats, with no copy into arrays. It needs the Vector API. For one thread. */
final class VectorSum {
    static final int SCRATCH = 32;

    /** The folding loop takes multiples of this many. */
    private static final int STRIPE = 32;

    private final Loop add = Loops.of(Op.ADD, DType.FLOAT32);
    private final Loop fold = Loops.stripe(Op.ADD, DType.FLOAT32);
    private final MemorySegment scratch;

    VectorSum(MemorySegment scratch) {
        this.scratch = scratch;
    }

    /** Returns false if the result may hold a NaN, which shows in its own sum. */
    boolean add(MemorySegment a, long aAt, MemorySegment b, long bAt, MemorySegment result, long at, int count) {
        add.run(result, at, a, aAt, b, bAt, b, bAt, count);
        int folded = count & -STRIPE;
        float total = 0;
        if (folded > 0) {
            fold.run(scratch, 0, result, at, result, at, result, at, folded);
            total = sum(scratch, 0, SCRATCH / Float.BYTES);
        }
        return !Float.isNaN(total + sum(result, at + (long) folded * Float.BYTES, count - folded));
    }

    private static float sum(MemorySegment floats, long at, int count) {
        float total = 0;
        for (int i = 0; i < count; i++) {
            total += floats.get(ValueLayout.JAVA_FLOAT_UNALIGNED, at + (long) i * Float.BYTES);
        }
        return total;
    }
}
