package io.chagres.tensor;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Several tensors as one, in their promoted type. */
final class Joins {
    private Joins() {}

    static Tensor concat(List<Tensor> parts, int axis) {
        return concat("concat", List.copyOf(parts), axis);
    }

    static Tensor stack(List<Tensor> parts, int axis) {
        for (Tensor part : parts) {
            if (!Arrays.equals(part.layout.shape, parts.getFirst().layout.shape)) {
                throw new IllegalArgumentException(
                        "stack: the shapes " + parts.getFirst().layout + " and " + part.layout + " differ");
            }
        }
        return concat(
                "stack",
                parts.stream()
                        .map(part -> Views.expandDims("stack", part, axis))
                        .toList(),
                axis);
    }

    private static Tensor concat(String operation, List<Tensor> parts, int givenAxis) {
        if (parts.isEmpty()) {
            throw new IllegalArgumentException(operation + ": there are no tensors to join");
        }
        Layout first = parts.getFirst().layout;
        int axis = Shapes.axis(operation, givenAxis, first.shape);
        DType dtype = parts.getFirst().dtype();
        long[] shape = Shapes.with(first.shape, axis, 0);
        for (Tensor part : parts) {
            if (part.requireOpen(operation).ndim() != first.rank()
                    || !Arrays.equals(Shapes.without(part.layout.shape, axis), Shapes.without(shape, axis))) {
                throw new IllegalArgumentException(
                        operation + ": the shapes " + first + " and " + part.layout + " differ outside axis " + axis);
            }
            dtype = dtype.promote(part.dtype());
            shape[axis] += part.size(axis);
            Shapes.size(operation, shape);
        }
        Tensor result = Creation.uninitialized(operation, dtype, shape);
        List<Node.Edge> edges = new ArrayList<>();
        long start = 0;
        for (Tensor part : parts) {
            Copies.transfer(part, result.view(result.layout.slice(axis, start, part.size(axis), 1)));
            long from = start;
            long length = part.size(axis);
            if (part.node != null) {
                edges.add(new Node.Edge(part.node, slope -> slope.narrow(axis, from, length)));
            }
            start += length;
        }
        return Node.record(result, edges);
    }
}
