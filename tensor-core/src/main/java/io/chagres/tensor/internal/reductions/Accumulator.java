package io.chagres.tensor.internal.reductions;

import io.chagres.tensor.DType;
import io.chagres.tensor.internal.loops.HeapTiles;
import io.chagres.tensor.internal.loops.Loops;
import io.chagres.tensor.internal.loops.Op;
import io.chagres.tensor.internal.loops.ReduceLoop;
import io.chagres.tensor.internal.loops.TieredReduceLoop;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * Folds runs into one value by adding, multiplying, or taking the largest or least. Runs are combined pairwise, in
 * float64 or int64, and a value is a long: the bits of the double, or the integer. For one thread.
 */
final class Accumulator {
    private final Op op;
    private final int width;
    private final boolean real;
    private final TieredReduceLoop loop;

    /** The folds of 2^k runs each, one for each bit of {@link #runs}, the largest first. */
    private long[] pending = new long[2];

    private int depth;
    private long runs;

    Accumulator(Op op, DType computeType) {
        this.op = op;
        this.width = computeType.byteSize();
        this.real = computeType.isFloating();
        this.loop = Loops.fold(op, computeType);
    }

    /** The fold of one run, which has from 1 to {@link ReduceLoop#LONGEST} elements. */
    long of(MemorySegment memory, long at, int count) {
        return loop.run(memory, at, count, 0);
    }

    /** Adds any number of adjacent elements, as runs of {@link ReduceLoop#LONGEST}. */
    void add(MemorySegment memory, long at, long count) {
        long done = 0;
        if (count > ReduceLoop.LONGEST) {
            long[] folds = new long[HeapTiles.LONGEST / ReduceLoop.LONGEST];
            for (int whole;
                    (whole = (int) Math.min((count - done) / ReduceLoop.LONGEST, folds.length)) > 0;
                    done += (long) whole * ReduceLoop.LONGEST) {
                loop.runRows(memory, at + done * width, whole, ReduceLoop.LONGEST, folds);
                for (int i = 0; i < whole; i++) {
                    add(folds[i]);
                }
            }
        }
        if (done < count) {
            add(of(memory, at + done * width, (int) (count - done)));
        }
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

    /** A value as its computeType type stores it. */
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
