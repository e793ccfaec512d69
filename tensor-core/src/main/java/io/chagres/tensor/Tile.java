package io.chagres.tensor;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.chagres.tensor.internal.HalfFloats;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * A cache-sized piece of a run, widened to doubles or to longs, so that an operation needs two loops and not one for
 * each pair of types. Converting happens on the way in and out. For one thread.
 */
final class Tile {
    /** The most elements that a tile holds. */
    static final int LENGTH = 512;

    private static final double[] NO_REALS = {};
    private static final long[] NO_INTEGERS = {};
    private static final float[] NO_FLOATS = {};

    private final boolean real;
    private final int capacity;
    private double[] reals = NO_REALS;
    private long[] integers = NO_INTEGERS;
    private float[] floats = NO_FLOATS;

    /** A tile for computing in {@code type}, with room for {@code needed} elements if that is below the most. */
    Tile(DType type, long needed) {
        this.real = type.isFloating();
        this.capacity = (int) Math.min(needed, LENGTH);
    }

    /** Whether the values are in {@link #reals} and not in {@link #integers}. */
    boolean isReal() {
        return real;
    }

    double[] reals() {
        if (reals.length < capacity) {
            reals = new double[capacity];
        }
        return reals;
    }

    long[] integers() {
        if (integers.length < capacity) {
            integers = new long[capacity];
        }
        return integers;
    }

    void clear() {
        Arrays.fill(reals, 0);
        Arrays.fill(integers, 0);
    }

    void load(Tensor from, StridedIterator run, int operand) {
        load(from, run.offset(operand), run.step(operand), (int) run.count());
    }

    void store(Tensor to, StridedIterator run, int operand) {
        store(to, run.offset(operand), run.step(operand), (int) run.count());
    }

    void load(Tensor from, long at, long step, int count) {
        DType type = from.dtype();
        if (type.isFloating()) {
            ElementLoops.realReader(type).run(from.storage.bytes(), at, step, reals(), count);
            if (!real) {
                toIntegers(count, DType.INT64);
            }
        } else {
            ElementLoops.integerReader(type).run(from.storage.bytes(), at, step, integers(), count);
            if (real) {
                toReals(count, DType.FLOAT64);
            }
        }
    }

    void store(Tensor to, long at, long step, int count) {
        DType type = to.dtype();
        if (type.isFloating()) {
            if (!real) {
                toReals(count, type);
            }
            if (type == DType.FLOAT32 && isBulk(step, count)) {
                MemorySegment.copy(
                        toFloats(reals(), count), 0, to.storage.bytes(), JAVA_FLOAT_UNALIGNED, at * Float.BYTES, count);
            } else if (type == DType.FLOAT64 && isBulk(step, count)) {
                MemorySegment.copy(reals(), 0, to.storage.bytes(), JAVA_DOUBLE_UNALIGNED, at * Double.BYTES, count);
            } else {
                ElementLoops.realWriter(type).run(to.storage.bytes(), at, step, reals(), count);
            }
        } else {
            if (real) {
                toIntegers(count, type);
            }
            if (type == DType.INT64 && isBulk(step, count)) {
                MemorySegment.copy(integers(), 0, to.storage.bytes(), JAVA_LONG_UNALIGNED, at * Long.BYTES, count);
            } else {
                ElementLoops.integerWriter(type).run(to.storage.bytes(), at, step, integers(), count);
            }
        }
    }

    /** One copy is fast at once, where a loop over a segment is slow until it is optimized. */
    private static boolean isBulk(long step, int count) {
        return step == 1 && count >= 32;
    }

    private float[] toFloats(double[] values, int count) {
        if (floats.length < capacity) {
            floats = new float[capacity];
        }
        for (int i = 0; i < count; i++) {
            floats[i] = (float) values[i];
        }
        return floats;
    }

    private void toReals(int count, DType destination) {
        long[] from = integers();
        double[] to = reals();
        boolean roundsAgain = destination != DType.FLOAT64;
        for (int i = 0; i < count; i++) {
            to[i] = roundsAgain ? HalfFloats.toOddDouble(from[i]) : (double) from[i];
        }
    }

    private void toIntegers(int count, DType destination) {
        double[] from = reals();
        long[] to = integers();
        boolean truth = destination == DType.BOOL;
        for (int i = 0; i < count; i++) {
            to[i] = truth ? (from[i] != 0 ? 1 : 0) : destination == DType.INT32 ? (int) from[i] : (long) from[i];
        }
    }
}
