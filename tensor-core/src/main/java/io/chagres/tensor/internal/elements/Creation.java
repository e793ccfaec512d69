package io.chagres.tensor.internal.elements;

import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;
import static io.chagres.tensor.internal.core.TensorInternals.newTensor;
import static io.chagres.tensor.internal.core.TensorInternals.storageOf;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Storage;
import io.chagres.tensor.internal.layout.Layout;
import io.chagres.tensor.internal.layout.StridedIterator;
import io.chagres.tensor.internal.loops.StridedMemory;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.DoubleSupplier;
import java.util.random.RandomGenerator;

/** New tensors. All are contiguous and belong to the thread's innermost scope. */
public final class Creation {
    private Creation() {}

    public static Tensor zeros(String operation, DType dtype, long[] shape) {
        return allocate(dtype, Layout.contiguous(operation, shape), true);
    }

    /** The caller must write every element before a user sees it. */
    public static Tensor uninitialized(String operation, DType dtype, long[] shape) {
        return allocate(dtype, Layout.contiguous(operation, shape), false);
    }

    /** Like {@link #uninitialized}, for a contiguous layout that starts at 0. */
    public static Tensor like(DType dtype, Layout layout) {
        return allocate(dtype, layout, false);
    }

    public static Tensor wrap(MemorySegment memory, DType dtype, long[] shape) {
        if (!memory.isNative()) {
            throw new IllegalArgumentException("wrap: the memory is on the Java heap; copy it with Tensor.of");
        }
        int width = dtype.byteSize();
        Layout layout = Layout.contiguous("wrap", shape.clone());
        if (layout.size * width != memory.byteSize()) {
            throw new IllegalArgumentException("wrap: " + dtype + " in the shape " + layout + " needs "
                    + layout.size * width + " bytes, but the memory has " + memory.byteSize() + "; slice it to fit");
        }
        return newTensor(Storage.wrap(memory), dtype, layout, null).requireOpen("wrap");
    }

    public static Tensor wrap(ByteBuffer buffer, DType dtype, long[] shape) {
        if (buffer.isDirect() && dtype.byteSize() > 1 && !buffer.order().equals(ByteOrder.nativeOrder())) {
            throw new IllegalArgumentException("wrap: the buffer is " + buffer.order() + ", but " + dtype + " is "
                    + ByteOrder.nativeOrder() + " on this machine. Call order(ByteOrder.nativeOrder()) before you"
                    + " fill the buffer and after you slice it, or copy its values with Tensor.of.");
        }
        return wrap(MemorySegment.ofBuffer(buffer), dtype, shape);
    }

    public static Tensor arange(DType dtype, double start, double stop, double step) {
        double count = Math.ceil((stop - start) / step);
        if (step == 0 || !Double.isFinite(count) || !Double.isFinite(step)) {
            throw new IllegalArgumentException(
                    "arange: cannot count from " + start + " to " + stop + " in steps of " + step);
        }
        if (count > 0) { // If the first two are whole, so are the others.
            Scalars.requireFit("arange", dtype, start);
            Scalars.requireFit("arange", dtype, start + Math.min(1, count - 1) * step);
            Scalars.requireFit("arange", dtype, start + (count - 1) * step);
        }
        if (count > 1 && !dtype.isFloating() && dtype != DType.BOOL) { // Above 2^53, sums of doubles skip and repeat.
            Scalars.requireFit("arange", DType.INT64, step);
            return arange(dtype, (long) start, (long) (step > 0 ? Math.ceil(stop) : Math.floor(stop)), (long) step);
        }
        long[] next = {0};
        return generate(
                "arange", dtype, new long[] {Math.max((long) count, 0)}, () -> start + (double) next[0]++ * step);
    }

    public static Tensor arange(DType dtype, long start, long stop, long step) {
        if (step == 0) {
            throw new IllegalArgumentException("arange: cannot count from " + start + " to " + stop + " in steps of 0");
        }
        boolean empty = step > 0 ? start >= stop : start <= stop;
        long steps = Long.divideUnsigned((step > 0 ? stop - start : start - stop) - 1, step > 0 ? step : -step);
        long count = empty ? 0 : steps < 0 || steps == Long.MAX_VALUE ? Long.MAX_VALUE : steps + 1;
        if (!empty) {
            Scalars.requireFit("arange", dtype, start);
            Scalars.requireFit("arange", dtype, start + steps * step);
        }
        Tensor result = uninitialized("arange", dtype, new long[] {count});
        Tile tile = new Tile(DType.INT64, count);
        for (StridedIterator run = new StridedIterator(Tile.LENGTH, layoutOf(result)); run.next(); ) {
            for (int i = 0, length = (int) run.count(); i < length; i++) {
                tile.integers()[i] = start + (run.offset(0) + i) * step;
            }
            tile.store(result, run, 0);
        }
        return result;
    }

    public static Tensor linspace(DType dtype, double start, double stop, long count, boolean endpoint) {
        requireFloating("linspace", dtype);
        double step = count > 1 ? (stop - start) / (double) (endpoint ? count - 1 : count) : 0;
        long[] next = {0};
        return generate("linspace", dtype, new long[] {count}, () -> {
            long i = next[0]++;
            return endpoint && i > 0 && i == count - 1 ? stop : start + (double) i * step;
        });
    }

    public static Tensor eye(DType dtype, long rows, long columns, long offset) {
        Tensor result = zeros("eye", dtype, new long[] {rows, columns});
        Tensor diagonal = result.diagonal(offset);
        for (long i = 0; i < diagonal.size(); i++) {
            diagonal.setLong(1, i);
        }
        return result;
    }

    private static Tensor allocate(DType dtype, Layout layout, boolean zeroed) {
        return newTensor(Storage.allocate(layout.size * dtype.byteSize(), zeroed), dtype, layout, null);
    }

    public static Tensor fromArray(DType dtype, MemorySegment values, long[] shape) {
        long count = values.byteSize() / dtype.byteSize();
        Layout layout = Layout.contiguous("of", shape.length == 0 ? new long[] {count} : shape.clone());
        if (layout.size != count) {
            throw new IllegalArgumentException(
                    "of: the shape " + layout + " needs " + layout.size + " values, but the array has " + count);
        }
        Tensor result = allocate(dtype, layout, false);
        storageOf(result).bytes().copyFrom(values);
        return result;
    }

    public static Tensor fromBooleans(boolean[] values, long[] shape) {
        byte[] bytes = new byte[values.length];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = (byte) (values[i] ? 1 : 0);
        }
        return fromArray(DType.BOOL, MemorySegment.ofArray(bytes), shape);
    }

    public static Tensor full(DType dtype, double value, long[] shape) {
        Scalars.requireFit("full", dtype, value);
        Tensor result = uninitialized("full", dtype, shape.clone());
        if (result.size() > 0) {
            result.setDouble(value, new long[shape.length]);
        }
        return repeatFirst(result);
    }

    public static Tensor full(DType dtype, long value, long[] shape) {
        Scalars.requireFit("full", dtype, value);
        Tensor result = uninitialized("full", dtype, shape.clone());
        if (result.size() > 0) {
            result.setLong(value, new long[shape.length]);
        }
        return repeatFirst(result);
    }

    private static Tensor repeatFirst(Tensor result) {
        if (result.size() > 1) {
            int width = result.dtype().byteSize();
            MemorySegment memory = storageOf(result).bytes();
            long bits = StridedMemory.get(width, memory, 0);
            for (StridedIterator run = new StridedIterator(1 << 16, layoutOf(result)); run.next(); ) {
                StridedMemory.fill(width, bits, memory, run.offset(0) * width, (int) run.count());
            }
        }
        return result;
    }

    /** Draws only as many bits as the type holds, so that rounding cannot give 1. */
    public static Tensor uniform(DType dtype, RandomGenerator random, long[] shape) {
        requireFloating("uniform", dtype);
        int digits = 1 - Math.getExponent(dtype.finfo().eps());
        double unit = Math.scalb(1.0, -digits);
        return generate("uniform", dtype, shape, () -> (double) (random.nextLong() >>> (64 - digits)) * unit);
    }

    public static Tensor normal(DType dtype, RandomGenerator random, long[] shape) {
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
        for (StridedIterator run = new StridedIterator(Tile.LENGTH, layoutOf(result)); run.next(); ) {
            for (int i = 0, count = (int) run.count(); i < count; i++) {
                values[i] = next.getAsDouble();
            }
            tile.store(result, run, 0);
        }
        return result;
    }
}
