package io.chagres.tensor.internal.elements;

import static io.chagres.tensor.internal.core.TensorInternals.storageOf;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.layout.StridedIterator;
import io.chagres.tensor.internal.loops.ArrayType;
import io.chagres.tensor.internal.loops.HalfFloats;
import java.util.Arrays;

/**
 * A cache-sized piece of a run, widened to doubles or to longs, so that an operation needs two loops and not one for
 * each pair of types. Converting happens on the way in and out. For one thread.
 */
public final class Tile {
    /** The most elements that a tile holds. */
    public static final int LENGTH = 512;

    private static final double[] NO_REALS = {};
    private static final long[] NO_INTEGERS = {};
    private static final float[] NO_FLOATS = {};

    private final boolean real;
    private final int capacity;
    private double[] reals = NO_REALS;
    private long[] integers = NO_INTEGERS;
    private float[] floats = NO_FLOATS;

    /** A tile for computing in {@code type}, with room for {@code needed} elements if that is below the most. */
    public Tile(DType type, long needed) {
        this.real = type.isFloating();
        this.capacity = (int) Math.min(needed, LENGTH);
    }

    /** Whether the values are in {@link #reals} and not in {@link #integers}. */
    public boolean isReal() {
        return real;
    }

    public double[] reals() {
        if (reals.length < capacity) {
            reals = new double[capacity];
        }
        return reals;
    }

    public long[] integers() {
        if (integers.length < capacity) {
            integers = new long[capacity];
        }
        return integers;
    }

    public void clear() {
        Arrays.fill(reals, 0);
        Arrays.fill(integers, 0);
    }

    public void load(Tensor from, StridedIterator run, int operand) {
        load(from, run.offset(operand), run.step(operand), (int) run.count());
    }

    public void store(Tensor to, StridedIterator run, int operand) {
        store(to, run.offset(operand), run.step(operand), (int) run.count());
    }

    public void load(Tensor from, long at, long step, int count) {
        DType type = from.dtype();
        if (type.isFloating()) {
            ElementLoops.realReader(type).run(storageOf(from).bytes(), at, step, reals(), count);
            if (!real) {
                toIntegers(count, DType.INT64);
            }
        } else {
            ElementLoops.integerReader(type).run(storageOf(from).bytes(), at, step, integers(), count);
            if (real) {
                toReals(count, DType.FLOAT64);
            }
        }
    }

    public void store(Tensor to, long at, long step, int count) {
        DType type = to.dtype();
        if (type.isFloating()) {
            if (!real) {
                toReals(count, type);
            }
            if (type == DType.FLOAT32 && isBulk(step, count)) {
                ArrayType.FLOAT.store(toFloats(reals(), count), storageOf(to).bytes(), at * Float.BYTES, count);
            } else if (type == DType.FLOAT64 && isBulk(step, count)) {
                ArrayType.DOUBLE.store(reals(), storageOf(to).bytes(), at * Double.BYTES, count);
            } else {
                ElementLoops.realWriter(type).run(storageOf(to).bytes(), at, step, reals(), count);
            }
        } else {
            if (real) {
                toIntegers(count, type);
            }
            if (type == DType.INT64 && isBulk(step, count)) {
                ArrayType.LONG.store(integers(), storageOf(to).bytes(), at * Long.BYTES, count);
            } else {
                ElementLoops.integerWriter(type).run(storageOf(to).bytes(), at, step, integers(), count);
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
