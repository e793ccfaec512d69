package io.chagres.tensor;

import java.lang.foreign.MemorySegment;
import java.util.function.DoubleSupplier;
import java.util.random.RandomGenerator;

/** New tensors. All are contiguous and belong to the thread's innermost scope. */
final class Creation {
    private Creation() {}

    static Tensor zeros(String operation, DType dtype, long[] shape) {
        return allocate(dtype, Layout.contiguous(operation, shape), true);
    }

    /** The caller must write every element before a user sees it. */
    static Tensor uninitialized(String operation, DType dtype, long[] shape) {
        return allocate(dtype, Layout.contiguous(operation, shape), false);
    }

    private static Tensor allocate(DType dtype, Layout layout, boolean zeroed) {
        return new Tensor(Storage.allocate(layout.size * dtype.byteSize(), zeroed), dtype, layout, null);
    }

    static Tensor fromArray(DType dtype, MemorySegment values, long[] shape) {
        long count = values.byteSize() / dtype.byteSize();
        Layout layout = Layout.contiguous("of", shape.length == 0 ? new long[] {count} : shape.clone());
        if (layout.size != count) {
            throw new IllegalArgumentException(
                    "of: the shape " + layout + " needs " + layout.size + " values, but the array has " + count);
        }
        Tensor result = allocate(dtype, layout, false);
        result.storage.bytes().copyFrom(values);
        return result;
    }

    static Tensor fromBooleans(boolean[] values, long[] shape) {
        byte[] bytes = new byte[values.length];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = (byte) (values[i] ? 1 : 0);
        }
        return fromArray(DType.BOOL, MemorySegment.ofArray(bytes), shape);
    }

    static Tensor full(DType dtype, double value, long[] shape) {
        return generate("full", dtype, shape, () -> value);
    }

    /** Draws only as many bits as the type holds, so that rounding cannot give 1. */
    static Tensor uniform(DType dtype, RandomGenerator random, long[] shape) {
        requireFloating("uniform", dtype);
        double unit = Math.scalb(1.0, -dtype.digits);
        return generate("uniform", dtype, shape, () -> (double) (random.nextLong() >>> (64 - dtype.digits)) * unit);
    }

    static Tensor normal(DType dtype, RandomGenerator random, long[] shape) {
        requireFloating("normal", dtype);
        return generate("normal", dtype, shape, random::nextGaussian);
    }

    private static void requireFloating(String operation, DType dtype) {
        if (!dtype.isFloating()) {
            throw new IllegalArgumentException(operation + ": " + dtype + " is not a floating type");
        }
    }

    private static Tensor generate(String operation, DType dtype, long[] shape, DoubleSupplier next) {
        Tensor result = uninitialized(operation, dtype, shape.clone());
        Tile tile = new Tile(DType.FLOAT64, result.size());
        double[] values = tile.reals();
        for (StridedIterator run = new StridedIterator(Tile.LENGTH, result.layout); run.next(); ) {
            for (int i = 0, count = (int) run.count(); i < count; i++) {
                values[i] = next.getAsDouble();
            }
            tile.store(result, run, 0);
        }
        return result;
    }
}
