package io.chagres.tensor;

import io.chagres.tensor.internal.Loops;
import io.chagres.tensor.internal.Op;
import io.chagres.tensor.internal.Scan;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * Folds runs into one value by adding, multiplying, or taking the largest or least. Runs are combined pairwise, in
 * float64 or int64, and a value is a long: the bits of the double, or the integer. For one thread.
 */
final class Fold {
    private final Op op;
    private final int width;
    private final boolean real;
    private final Scan scan;

    /** The folds of 2^k runs each, one for each bit of {@link #runs}, the largest first. */
    private long[] pending = new long[2];

    private int depth;
    private long runs;

    Fold(Op op, DType lane) {
        this.op = op;
        this.width = lane.byteSize();
        this.real = lane.isFloating();
        this.scan = Loops.fold(op, lane);
    }

    /** The fold of one run, which has from 1 to {@link Scan#LONGEST} elements. */
    long of(MemorySegment memory, long at, int count) {
        return scan.run(memory, at, count, 0);
    }

    void add(MemorySegment memory, long at, int count) {
        add(of(memory, at, count));
    }

    /** Adds a run that is folded already. */
    void add(long folded) {
        long value = folded;
        for (long carry = runs++; (carry & 1) != 0; carry >>= 1) {
            value = combine(pending[--depth], value);
        }
        if (depth == pending.length) {
            pending = Arrays.copyOf(pending, Long.SIZE);
        }
        pending[depth++] = value;
    }

    /** The fold of the runs added since the last call, of which there must be one. */
    long finish() {
        long value = pending[--depth];
        while (depth > 0) {
            value = combine(pending[--depth], value);
        }
        runs = 0;
        return value;
    }

    /** A value as its lane type stores it. */
    long stored(long value) {
        return real && width == 4 ? Float.floatToRawIntBits((float) Double.longBitsToDouble(value)) : value;
    }

    private long combine(long a, long b) {
        if (!real) {
            return op == Op.ADD
                    ? a + b
                    : op == Op.MULTIPLY ? a * b : op == Op.MAXIMUM ? Math.max(a, b) : Math.min(a, b);
        }
        double x = Double.longBitsToDouble(a);
        double y = Double.longBitsToDouble(b);
        return Double.doubleToRawLongBits(
                op == Op.ADD ? x + y : op == Op.MULTIPLY ? x * y : op == Op.MAXIMUM ? Math.max(x, y) : Math.min(x, y));
    }
}
