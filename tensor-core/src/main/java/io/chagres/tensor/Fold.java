package io.chagres.tensor;

import io.chagres.tensor.internal.Loop;
import io.chagres.tensor.internal.Loops;
import io.chagres.tensor.internal.Moves;
import io.chagres.tensor.internal.Op;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;

/**
 * Folds runs into one value by adding, multiplying, or taking the largest or least. Runs are combined pairwise, in
 * float64 or int64, and a value is a long: the bits of the double, or the integer. For one thread.
 */
final class Fold {
    /** What it uses at the start of the scratch space. */
    static final int SCRATCH = 64;

    private final Op op;
    private final int width;
    private final boolean real;
    private final Loop stripe;
    private final MemorySegment scratch;

    /** The folds of 2^k runs each, one for each bit of {@link #runs}, the largest first. */
    private long[] pending = new long[2];

    private int depth;
    private long runs;

    Fold(Op op, DType lane, MemorySegment scratch) {
        this.op = op;
        this.width = lane.byteSize();
        this.real = lane.isFloating();
        this.stripe = Loops.stripe(op, lane);
        this.scratch = scratch;
    }

    /** The fold of one run, which is not empty. */
    long of(MemorySegment memory, long at, int count) {
        int striped = count & (width == 4 ? -32 : -16);
        if (striped == 0) {
            return onto(read(memory, at), memory, at + width, at + (long) count * width);
        }
        stripe.run(scratch, 0, memory, at, memory, at, memory, at, striped);
        long lanes = onto(read(scratch, 0), scratch, width, 32);
        return onto(lanes, memory, at + (long) striped * width, at + (long) count * width);
    }

    private long onto(long first, MemorySegment memory, long from, long to) {
        if (real && width == 4 && op != Op.MULTIPLY) {
            return Double.doubleToRawLongBits(
                    ontoFloats(Double.longBitsToDouble(first), memory.asSlice(from, to - from)));
        }
        long value = first;
        for (long at = from; at < to; at += width) {
            value = combine(value, read(memory, at));
        }
        return value;
    }

    /** The same result, with the choices made once. */
    private double ontoFloats(double first, MemorySegment floats) {
        double value = first;
        for (int i = 0, count = (int) floats.byteSize() / 4; i < count; i++) {
            float next = floats.getAtIndex(ValueLayout.JAVA_FLOAT_UNALIGNED, i);
            value = op == Op.ADD ? value + next : op == Op.MAXIMUM ? Math.max(value, next) : Math.min(value, next);
        }
        return value;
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

    long read(MemorySegment memory, long at) {
        long bits = Moves.get(width, memory, at);
        return real && width == 4 ? Double.doubleToRawLongBits(Float.intBitsToFloat((int) bits)) : bits;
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
