package io.chagres.tensor.internal.indexing;

import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;

import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.TopK;
import io.chagres.tensor.internal.elements.Creation;
import io.chagres.tensor.internal.layout.Shapes;
import io.chagres.tensor.internal.layout.StridedIterator;
import io.chagres.tensor.internal.loops.StridedMemory;
import io.chagres.tensor.internal.parallel.Parallel;
import java.util.concurrent.atomic.AtomicBoolean;

/** Stable sorts along an axis. */
public final class Sorting {
    private Sorting() {}

    public static Tensor sort(Tensor input, int givenAxis, boolean descending) {
        int axis = Shapes.axis("sort", givenAxis, layoutOf(input.requireOpen("sort")).shape);
        if (input.requiresGrad()) { // The derivative needs the positions to stay.
            return Indexing.gather("sort", input, order("sort", input, axis, descending, input.size(axis)), axis);
        }
        try (Scope temporary = Scope.open()) {
            if (axis == input.ndim() - 1 && input.size() > 0 && ValueSort.suits(input.dtype(), input.size(axis))) {
                Tensor result = input.copy();
                if (sortRows(result, (int) input.size(axis), descending)) {
                    return temporary.keep(result);
                }
            }
            return temporary.keep(
                    Indexing.gather("sort", input, order("sort", input, axis, descending, input.size(axis)), axis));
        }
    }

    /** Gives up at the first row that {@link ValueSort} declines. */
    private static boolean sortRows(Tensor rows, int length, boolean descending) {
        AtomicBoolean declined = new AtomicBoolean();
        Parallel.run(rows.size() / length, rows.size(), 0, new Tensor[] {rows}, (memory, _) -> {
            ValueSort sorter = new ValueSort(rows.dtype(), length, descending);
            return (from, to) -> {
                for (long row = from; row < to && !declined.get(); row++) {
                    if (!sorter.sort(memory[0], row * length * Integer.BYTES)) {
                        declined.set(true);
                    }
                }
            };
        });
        return !declined.get();
    }

    public static Tensor argsort(Tensor input, int givenAxis, boolean descending) {
        int axis = Shapes.axis("argsort", givenAxis, layoutOf(input.requireOpen("argsort")).shape);
        return order("argsort", input, axis, descending, input.size(axis));
    }

    public static TopK topK(Tensor input, long k, int givenAxis) {
        int axis = Shapes.axis("topK", givenAxis, layoutOf(input.requireOpen("topK")).shape);
        if (k < 0 || k > input.size(axis)) {
            throw new IllegalArgumentException(
                    "topK: axis " + axis + " of " + layoutOf(input) + " does not have " + k + " values");
        }
        Tensor indices = order("topK", input, axis, true, k);
        return new TopK(Indexing.gather("topK", input, indices, axis), indices);
    }

    /** The first {@code wanted} positions of each line. */
    private static Tensor order(String operation, Tensor input, int axis, boolean descending, long wanted) {
        Tensor result =
                Creation.uninitialized(operation, DType.INT64, Shapes.with(layoutOf(input).shape, axis, wanted));
        if (result.size() == 0) {
            return result;
        }
        long length = input.size(axis);
        long bytes = ArgSort.scratchBytes(length, wanted);
        Parallel.run(input.size() / length, input.size(), bytes, new Tensor[] {input, result}, (memory, scratch) -> {
            ArgSort order = new ArgSort(memory[0], input.dtype(), length, wanted, descending, scratch);
            StridedIterator line = new StridedIterator(
                    1, layoutOf(result).select(axis, 0), layoutOf(input).select(axis, 0));
            return (from, to) -> {
                for (line.range(from, to - from); line.next(); ) {
                    order.sort(line.offset(1), layoutOf(input).strides[axis]);
                    for (long i = 0; i < wanted; i++) {
                        StridedMemory.set(
                                8,
                                memory[1],
                                8 * (line.offset(0) + i * layoutOf(result).strides[axis]),
                                order.position(i));
                    }
                }
            };
        });
        return result;
    }
}
