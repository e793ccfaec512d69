package io.chagres.tensor.internal.indexing;

import static io.chagres.tensor.internal.core.TensorInternals.detached;
import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;
import static io.chagres.tensor.internal.core.TensorInternals.storageOf;

import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Composite;
import io.chagres.tensor.internal.elements.Creation;
import io.chagres.tensor.internal.layout.Layout;
import io.chagres.tensor.internal.layout.Shapes;
import io.chagres.tensor.internal.loops.Loops;
import io.chagres.tensor.internal.loops.StridedMemory;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Finds positions: of the elements that are not zero, and of values in a sorted line. */
public final class Searching {
    private Searching() {}

    /** Counted in C order. */
    static Tensor flatNonzero(String operation, Tensor x) {
        return Composite.of(operation, List.of(detached(x.requireOpen(operation))), () -> {
            Tensor truth = x.astype(DType.BOOL);
            Tensor positions = Creation.uninitialized(
                    operation, DType.INT64, new long[] {truth.countNonzero().getLong()});
            MemorySegment in = storageOf(truth).bytes();
            MemorySegment out = storageOf(positions).bytes();
            for (long at = 0, found = 0; found < positions.size(); at++) {
                if (StridedMemory.get(1, in, at) != 0) {
                    StridedMemory.set(Long.BYTES, out, found++ * Long.BYTES, at);
                }
            }
            return positions;
        });
    }

    public static List<Tensor> nonzero(Tensor x) {
        if (x.requireOpen("nonzero").ndim() == 0) {
            throw new IllegalArgumentException("nonzero: a tensor with no axes has no positions; reshape it to [1]");
        }
        try (Scope temporary = Scope.open()) {
            Tensor flat = flatNonzero("nonzero", x);
            long[] strides = Layout.contiguous("nonzero", layoutOf(x).shape).strides;
            List<Tensor> positions = IntStream.range(0, x.ndim())
                    .mapToObj(axis -> flat.lazy()
                            .floorDivide(strides[axis])
                            .remainder(x.size(axis))
                            .evaluate())
                    .toList();
            positions.forEach(temporary::keep);
            return positions;
        }
    }

    public static Tensor compress(Tensor x, Tensor condition, int givenAxis) {
        return Composite.of("compress", List.of(x, condition), () -> {
            int axis = Shapes.axis("compress", givenAxis, layoutOf(x).shape);
            requireShape("compress", condition, x.size(axis));
            return x.take(flatNonzero("compress", condition), axis);
        });
    }

    public static Tensor extract(Tensor x, Tensor condition) {
        return Composite.of("extract", List.of(x, condition), () -> {
            requireShape("extract", condition, layoutOf(x).shape);
            return x.reshape(x.size()).take(flatNonzero("extract", condition), 0);
        });
    }

    private static void requireShape(String operation, Tensor condition, long... shape) {
        if (!Arrays.equals(layoutOf(condition).shape, shape)) {
            throw new IllegalArgumentException(
                    operation + ": the condition is " + layoutOf(condition) + ", but must be " + Shapes.text(shape));
        }
    }

    public static Tensor searchsorted(Tensor sorted, Tensor values, boolean right) {
        values.requireOpen("searchsorted");
        if (sorted.requireOpen("searchsorted").ndim() != 1) {
            throw new IllegalArgumentException(
                    "searchsorted: the shape " + layoutOf(sorted) + " does not have one axis");
        }
        try (Scope temporary = Scope.open()) {
            DType computeType = Loops.computeType(sorted.dtype().promote(values.dtype()));
            Tensor line = Composite.as(detached(sorted), computeType);
            Tensor wanted = Composite.as(detached(values), computeType).contiguous();
            Tensor result = Creation.uninitialized("searchsorted", DType.INT64, layoutOf(values).shape);
            for (long i = 0; i < result.size(); i++) {
                long place = bisect(line, key(wanted, layoutOf(wanted).offset + i), right);
                StridedMemory.set(Long.BYTES, storageOf(result).bytes(), i * Long.BYTES, place);
            }
            return temporary.keep(result);
        }
    }

    private static long bisect(Tensor line, long wanted, boolean right) {
        long low = 0;
        long high = line.size();
        while (low < high) {
            long middle = (low + high) >>> 1;
            long key = key(line, layoutOf(line).offset + middle * layoutOf(line).strides[0]);
            if (key < wanted || (right && key == wanted)) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    /** A number whose order is that in which {@code sort} puts the elements. */
    private static long key(Tensor tensor, long element) {
        int width = tensor.dtype().byteSize();
        long bits = StridedMemory.get(width, storageOf(tensor).bytes(), element * width);
        return switch (tensor.dtype()) {
            case FLOAT32 -> ArgSort.ordered(Double.doubleToRawLongBits(Float.intBitsToFloat((int) bits)));
            case FLOAT64 -> ArgSort.ordered(bits);
            default -> bits;
        };
    }
}
