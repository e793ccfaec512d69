package io.chagres.tensor.internal.indexing;

import static io.chagres.tensor.internal.core.TensorInternals.detached;
import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;
import static io.chagres.tensor.internal.core.TensorInternals.storageOf;

import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Composite;
import io.chagres.tensor.internal.core.Node;
import io.chagres.tensor.internal.core.SavedTensor;
import io.chagres.tensor.internal.elements.BufferedInput;
import io.chagres.tensor.internal.elements.Creation;
import io.chagres.tensor.internal.elements.ElementAccess;
import io.chagres.tensor.internal.elementwise.Copies;
import io.chagres.tensor.internal.layout.Layout;
import io.chagres.tensor.internal.layout.Shapes;
import io.chagres.tensor.internal.layout.StridedIterator;
import io.chagres.tensor.internal.loops.Loop;
import io.chagres.tensor.internal.loops.Loops;
import io.chagres.tensor.internal.loops.Op;
import io.chagres.tensor.internal.loops.StridedMemory;
import io.chagres.tensor.internal.parallel.Parallel;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reading and writing at positions that a tensor of integers gives. A negative one counts from the end. */
public final class Indexing {
    private static final int LONGEST_RUN = 4096;

    private Indexing() {}

    public static Tensor take(Tensor source, Tensor indices, int givenAxis) {
        int axis = Shapes.axis("take", givenAxis, layoutOf(source.requireOpen("take")).shape);
        long[] from = layoutOf(source).shape;
        long[] line = Shapes.line(from.length, axis, indices.requireOpen("take").size());
        long[] shape = Shapes.append(
                Shapes.append(Arrays.copyOf(from, axis), layoutOf(indices).shape),
                Arrays.copyOfRange(from, axis + 1, from.length));
        return gather("take", source, indices.reshape(line), axis).reshape(shape);
    }

    public static Tensor gather(String operation, Tensor source, Tensor indices, int givenAxis) {
        int axis = Shapes.axis(operation, givenAxis, layoutOf(source.requireOpen(operation)).shape);
        long[] shape = shape(operation, source, indices, axis);
        Tensor result = Creation.uninitialized(operation, source.dtype(), shape);
        if (result.size() > 0) {
            read(operation, source, indices, result, axis);
        }
        if (!source.requiresGrad()) {
            return result;
        }
        SavedTensor positions = SavedTensor.of(operation, indices);
        long[] whole = Shapes.with(shape, axis, source.size(axis));
        return Node.record(result, source, grad -> {
            DType computeType = Loops.computeType(grad.dtype());
            Tensor sums = Creation.zeros(operation, computeType, whole);
            if (grad.size() > 0) {
                write(
                        operation,
                        sums,
                        positions.get(),
                        grad.dtype() == computeType ? grad : grad.astype(computeType),
                        axis,
                        Loops.of(Op.ADD, computeType));
            }
            return sums;
        });
    }

    public static void scatter(Tensor target, Tensor indices, Tensor values, int givenAxis) {
        int axis = Shapes.axis("scatter", givenAxis, layoutOf(target.requireOpen("scatter")).shape);
        long[] shape = shape("scatter", target, indices, axis);
        layoutOf(Node.refuse("scatter", values)).broadcastTo("scatter", shape);
        if (indices.size() > 0) {
            // Checked beforehand, so that a bad index leaves the target as it was.
            try (Scope temporary = Scope.open()) {
                Shapes.index("scatter", indices.min().getLong(), axis, layoutOf(target).shape);
                Shapes.index("scatter", indices.max().getLong(), axis, layoutOf(target).shape);
            }
        }
        ElementAccess.beginWrite("scatter", target);
        try (Scope temporary = Scope.open()) {
            Tensor source = values.dtype() != target.dtype() || Copies.overlaps(values, target)
                    ? values.astype(target.dtype())
                    : values;
            if (Shapes.size("scatter", shape) > 0) {
                write(
                        "scatter",
                        target,
                        Copies.overlaps(indices, target) ? indices.copy() : indices,
                        source.broadcastTo(shape),
                        axis,
                        null);
            }
        }
    }

    public static Tensor scatterAdd(Tensor target, Tensor indices, Tensor values, int givenAxis) {
        int axis = Shapes.axis("scatterAdd", givenAxis, layoutOf(target.requireOpen("scatterAdd")).shape);
        long[] shape = shape("scatterAdd", target, indices, axis);
        layoutOf(values.requireOpen("scatterAdd")).broadcastTo("scatterAdd", shape);
        DType dtype = target.dtype().promote(values.dtype());
        DType computeType = Loops.computeType(dtype);
        Tensor result;
        try (Scope temporary = Scope.open()) {
            Tensor sums = detached(target).astype(computeType);
            if (Shapes.size("scatterAdd", shape) > 0) {
                Tensor terms = Composite.as(detached(values), computeType).broadcastTo(shape);
                write("scatterAdd", sums, indices, terms, axis, Loops.of(Op.ADD, computeType));
            }
            result = Composite.keepAs(temporary, sums, dtype);
        }
        List<Node.Edge> edges = new ArrayList<>(2);
        if (target.requiresGrad()) {
            edges.add(new Node.Edge(target, grad -> grad));
        }
        if (values.requiresGrad()) {
            SavedTensor positions = SavedTensor.of("scatterAdd", indices);
            edges.add(new Node.Edge(values, grad -> gather("scatterAdd", grad, positions.get(), axis)));
        }
        return Node.record(result, edges);
    }

    public static Tensor requireIntegers(String operation, String what, Tensor numbers) {
        if (numbers.requireOpen(operation).dtype().isFloating() || numbers.dtype() == DType.BOOL) {
            throw new IllegalArgumentException(
                    operation + ": the " + what + " are " + numbers.dtype() + ", not integers");
        }
        return numbers;
    }

    private static long[] shape(String operation, Tensor indexed, Tensor indices, int axis) {
        requireIntegers(operation, "indices", indices);
        if (indices.ndim() != indexed.ndim()) {
            throw new IllegalArgumentException(operation + ": the indices " + layoutOf(indices)
                    + " need as many axes as " + layoutOf(indexed) + " has");
        }
        return Shapes.broadcast(operation, Shapes.with(layoutOf(indexed).shape, axis, 1), layoutOf(indices).shape, 0);
    }

    private static void read(String operation, Tensor source, Tensor indices, Tensor result, int axis) {
        Layout[] layouts = layouts(operation, source, indices, result, axis);
        int width = result.dtype().byteSize();
        int tile = (int) Math.min(LONGEST_RUN, result.size());
        Tensor[] tensors = {result, source, indices};
        Parallel.run(result.size(), result.size(), BufferedInput.bytes(tile), tensors, (memory, scratch) -> {
            StridedIterator run = new StridedIterator(tile, layouts);
            Lookup lookup = new Lookup(
                    operation,
                    source,
                    axis,
                    new BufferedInput(memory[2], indices.dtype(), DType.INT64, tile, scratch, 0),
                    tile);
            return (from, to) -> {
                for (run.range(from, to - from); run.next(); ) {
                    long[] distances = lookup.distances(run);
                    long here = run.offset(0) * width;
                    if (run.step(2) == 0) {
                        StridedMemory.copy(
                                width,
                                memory[1],
                                (run.offset(1) + distances[0]) * width,
                                run.step(1),
                                memory[0],
                                here,
                                1,
                                (int) run.count());
                    } else {
                        StridedMemory.gather(
                                width, memory[1], run.offset(1) * width, distances, memory[0], here, (int) run.count());
                    }
                }
            };
        });
    }

    /** Replaces elements, or combines the values with them. Its scratch space stays in the caller's scope. */
    private static void write(
            String operation, Tensor target, Tensor indices, Tensor values, int axis, @Nullable Loop combine) {
        int tile = (int) Math.min(LONGEST_RUN, values.size());
        StridedIterator run = new StridedIterator(tile, layouts(operation, target, indices, values, axis));
        MemorySegment scratch = Scope.current().allocateUninitialized(BufferedInput.bytes(tile));
        Lookup lookup = new Lookup(
                operation,
                target,
                axis,
                new BufferedInput(storageOf(indices).bytes(), indices.dtype(), DType.INT64, tile, scratch, 0),
                tile);
        int width = values.dtype().byteSize();
        MemorySegment from = storageOf(values).bytes();
        MemorySegment to = storageOf(target).bytes();
        while (run.next()) {
            long[] distances = lookup.distances(run);
            boolean oneIndex = run.step(2) == 0;
            int each = oneIndex && (combine == null || (run.step(1) == 1 && run.step(3) == 1)) ? (int) run.count() : 1;
            for (int i = 0; i < run.count(); i += each) {
                long here = (run.offset(3) + i * run.step(3)) * width;
                long there = (run.offset(1) + (oneIndex ? distances[0] + i * run.step(1) : distances[i])) * width;
                if (combine == null) {
                    StridedMemory.copy(width, from, here, run.step(3), to, there, run.step(1), each);
                } else {
                    combine.run(to, there, to, there, from, here, from, here, each);
                }
            }
        }
    }

    /** The first sets the order of the walk: C order, so that the last value for an element is written last. */
    private static Layout[] layouts(String operation, Tensor indexed, Tensor indices, Tensor plain, int axis) {
        long[] shape = layoutOf(plain).shape;
        return new Layout[] {
            Layout.contiguous(operation, shape),
            layoutOf(indexed).slice(axis, 0, 1, 1).broadcastTo(operation, shape),
            layoutOf(indices).broadcastTo(operation, shape),
            layoutOf(plain)
        };
    }

    /** Turns the indices of a run into distances in the indexed tensor. For one thread. */
    private static final class Lookup {
        private final String operation;
        private final Layout indexed;
        private final int axis;
        private final BufferedInput indices;
        private final long[] distances;
        private long knownAt;
        private int known;

        Lookup(String operation, Tensor indexed, int axis, BufferedInput indices, int longestRun) {
            this.operation = operation;
            this.indexed = layoutOf(indexed);
            this.axis = axis;
            this.indices = indices;
            this.distances = new long[longestRun];
        }

        /** Only the first, where the whole run has one index. Rows that share their indices share the work. */
        long[] distances(StridedIterator run) {
            int count = run.step(2) == 0 ? 1 : (int) run.count();
            if (run.offset(2) != knownAt || count > known) {
                indices.load(run.offset(2), run.step(2), count);
                MemorySegment.copy(indices.memory, ValueLayout.JAVA_LONG_UNALIGNED, indices.at, distances, 0, count);
                for (int i = 0; i < count; i++) {
                    distances[i] = Shapes.index(operation, distances[i], axis, indexed.shape) * indexed.strides[axis]
                            + i * run.step(1);
                }
                knownAt = run.offset(2);
                known = count;
            }
            return distances;
        }
    }
}
