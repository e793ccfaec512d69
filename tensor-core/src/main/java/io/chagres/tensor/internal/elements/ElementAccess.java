package io.chagres.tensor.internal.elements;

import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;
import static io.chagres.tensor.internal.core.TensorInternals.storageOf;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.layout.Layout;
import io.chagres.tensor.internal.layout.Shapes;
import io.chagres.tensor.internal.loops.StridedMemory;
import java.lang.foreign.MemorySegment;

/** Single elements, Java arrays and the raw memory. */
public final class ElementAccess {
    private ElementAccess() {}

    public static double getDouble(Tensor tensor, long[] index) {
        return real(tensor, locate("getDouble", tensor, index));
    }

    public static long getLong(Tensor tensor, long[] index) {
        return read(tensor, DType.INT64, locate("getLong", tensor, index)).integers()[0];
    }

    public static double item(Tensor tensor) {
        if (tensor.requireOpen("item").size() != 1) {
            throw new IllegalArgumentException(
                    "item: the shape " + layoutOf(tensor) + " does not have exactly one element");
        }
        return real(tensor, layoutOf(tensor).offset);
    }

    private static double real(Tensor tensor, long at) {
        MemorySegment memory = storageOf(tensor).bytes();
        if (tensor.dtype() == DType.FLOAT32) {
            return Float.intBitsToFloat((int) StridedMemory.get(Float.BYTES, memory, at * Float.BYTES));
        }
        return tensor.dtype() == DType.FLOAT64
                ? Double.longBitsToDouble(StridedMemory.get(Double.BYTES, memory, at * Double.BYTES))
                : read(tensor, DType.FLOAT64, at).reals()[0];
    }

    static Tile read(Tensor tensor, DType as, long at) {
        Tile tile = new Tile(as, 1);
        tile.load(tensor, at, 0, 1);
        return tile;
    }

    public static void setDouble(Tensor tensor, double value, long[] index) {
        Scalars.requireFit("setDouble", tensor.dtype(), value);
        Tile tile = new Tile(DType.FLOAT64, 1);
        tile.reals()[0] = value;
        write("setDouble", tensor, tile, index);
    }

    public static void setLong(Tensor tensor, long value, long[] index) {
        Scalars.requireFit("setLong", tensor.dtype(), value);
        Tile tile = new Tile(DType.INT64, 1);
        tile.integers()[0] = value;
        write("setLong", tensor, tile, index);
    }

    private static void write(String operation, Tensor tensor, Tile value, long[] index) {
        long at = locate(operation, tensor, index);
        beginWrite(operation, tensor);
        value.store(tensor, at, 0, 1);
    }

    /** Every in-place operation calls this once its arguments are checked. */
    public static void beginWrite(String operation, Tensor target) {
        if (target.requireOpen(operation).requiresGrad()) {
            throw new IllegalStateException(
                    operation + ": cannot write to a tensor that records gradients; write through detach()");
        }
        if (layoutOf(target).repeats()) {
            throw new IllegalStateException(
                    operation + ": cannot write to a broadcast view, whose elements repeat; write to a copy()");
        }
        if (storageOf(target).bytes().isReadOnly()) {
            throw new IllegalStateException(operation + ": cannot write to read-only memory; write to a copy()");
        }
        storageOf(target).beforeWrite();
    }

    private static long locate(String operation, Tensor tensor, long[] index) {
        Layout layout = layoutOf(tensor.requireOpen(operation));
        if (index.length != layout.rank()) {
            throw new IllegalArgumentException(operation + ": the shape " + layout + " needs " + layout.rank()
                    + " indices, not " + Shapes.text(index));
        }
        long at = layout.offset;
        for (int axis = 0; axis < index.length; axis++) {
            at += Shapes.index(operation, index[axis], axis, layout.shape) * layout.strides[axis];
        }
        return at;
    }

    public static boolean[] toBooleans(byte[] bytes) {
        boolean[] values = new boolean[bytes.length];
        for (int i = 0; i < values.length; i++) {
            values[i] = bytes[i] != 0;
        }
        return values;
    }

    /** The memory for a caller who may keep it, and write to it. */
    public static MemorySegment segment(Tensor tensor) {
        MemorySegment memory = bytes(tensor);
        storageOf(tensor).expose();
        return memory;
    }

    /** The memory for reading at once, or for filling a new tensor. */
    public static MemorySegment bytes(Tensor tensor) {
        Layout layout = layoutOf(tensor.requireOpen("segment"));
        if (!layout.isContiguous()) {
            throw new IllegalStateException("segment: a view of shape " + layout + " with strides "
                    + Shapes.text(layout.strides) + " is not one range in C order; use contiguous().segment()");
        }
        int width = tensor.dtype().byteSize();
        MemorySegment all = storageOf(tensor).bytes();
        return layout.size * width == all.byteSize()
                ? all
                : all.asSlice(layout.size == 0 ? 0 : layout.offset * width, layout.size * width);
    }
}
