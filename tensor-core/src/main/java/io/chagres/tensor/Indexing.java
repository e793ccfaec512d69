package io.chagres.tensor;

import io.chagres.memory.Scope;
import io.chagres.tensor.kernel.Moves;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/** Reading and writing at positions that a tensor of integers gives. A negative one counts from the end. */
final class Indexing {
    private Indexing() {}

    static Tensor take(Tensor source, Tensor indices, int givenAxis) {
        int axis = Shapes.axis("take", givenAxis, Node.refuse("take", source).layout.shape);
        long[] from = source.layout.shape;
        long[] line = new long[from.length];
        Arrays.fill(line, 1);
        line[axis] = indices.requireOpen("take").size();
        long[] shape = Shapes.append(
                Shapes.append(Arrays.copyOf(from, axis), indices.layout.shape),
                Arrays.copyOfRange(from, axis + 1, from.length));
        try (Scope temporary = Scope.open()) {
            return temporary.keep(
                    gather("take", source, indices.reshape(line), axis).reshape(shape));
        }
    }

    static Tensor gather(String operation, Tensor source, Tensor indices, int givenAxis) {
        int axis = Shapes.axis(operation, givenAxis, Node.refuse(operation, source).layout.shape);
        long[] shape = shape(operation, source, indices, axis);
        Tensor result = Creation.uninitialized(operation, source.dtype(), shape);
        move(operation, source, indices, result, axis, true);
        return result;
    }

    static void scatter(Tensor target, Tensor indices, Tensor values, int givenAxis) {
        int axis = Shapes.axis("scatter", givenAxis, target.requireOpen("scatter").layout.shape);
        long[] shape = shape("scatter", target, indices, axis);
        Node.refuse("scatter", values).layout.broadcastTo("scatter", shape);
        if (indices.size() > 0) {
            // Checked beforehand, so that a bad index leaves the target as it was.
            try (Scope temporary = Scope.open()) {
                Shapes.index("scatter", indices.min().getLong(), axis, target.layout.shape);
                Shapes.index("scatter", indices.max().getLong(), axis, target.layout.shape);
            }
        }
        Access.beginWrite("scatter", target);
        try (Scope temporary = Scope.open()) {
            Tensor source = values.dtype() != target.dtype() || Copies.overlaps(values, target)
                    ? values.astype(target.dtype())
                    : values;
            move(
                    "scatter",
                    target,
                    Copies.overlaps(indices, target) ? indices.copy() : indices,
                    source.broadcastTo(shape),
                    axis,
                    false);
        }
    }

    private static long[] shape(String operation, Tensor indexed, Tensor indices, int axis) {
        if (indices.requireOpen(operation).dtype().isFloating() || indices.dtype() == DType.BOOL) {
            throw new IllegalArgumentException(operation + ": the indices are " + indices.dtype() + ", not integers");
        }
        if (indices.ndim() != indexed.ndim()) {
            throw new IllegalArgumentException(
                    operation + ": the indices " + indices.layout + " need as many axes as " + indexed.layout + " has");
        }
        return Shapes.broadcast(operation, Shapes.with(indexed.layout.shape, axis, 1), indices.layout.shape, 0);
    }

    /** Copies between {@code indexed}, at the indices, and {@code plain}, which has the broadcast shape. */
    private static void move(
            String operation, Tensor indexed, Tensor indices, Tensor plain, int axis, boolean gathering) {
        long[] shape = plain.layout.shape;
        // The first layout sets the order of the walk: C order, so that the last value for an element is written last.
        StridedIterator run = new StridedIterator(
                Tile.LENGTH,
                Layout.contiguous(operation, shape),
                indexed.layout.slice(axis, 0, 1, 1).broadcastTo(operation, shape),
                indices.layout.broadcastTo(operation, shape),
                plain.layout);
        Tile positions = new Tile(DType.INT64, plain.size());
        MemorySegment scattered = indexed.storage.bytes();
        MemorySegment ordered = plain.storage.bytes();
        int width = plain.dtype().byteSize();
        long stride = indexed.layout.strides[axis];
        while (run.next()) {
            int lookups = run.step(2) == 0 ? 1 : (int) run.count();
            int each = (int) run.count() / lookups;
            positions.load(indices, run.offset(2), run.step(2), lookups);
            for (int i = 0; i < lookups; i++) {
                long position = Shapes.index(operation, positions.integers()[i], axis, indexed.layout.shape);
                long there = (run.offset(1) + i * run.step(1) + position * stride) * width;
                long here = (run.offset(3) + i * run.step(3)) * width;
                if (!gathering) {
                    Moves.copy(width, ordered, here, run.step(3), scattered, there, run.step(1), each);
                } else if (each == 1) {
                    Moves.set(width, ordered, here, Moves.get(width, scattered, there));
                } else {
                    Moves.copy(width, scattered, there, run.step(1), ordered, here, run.step(3), each);
                }
            }
        }
    }
}
