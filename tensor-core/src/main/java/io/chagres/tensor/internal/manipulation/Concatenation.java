package io.chagres.tensor.internal.manipulation;

import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;
import static io.chagres.tensor.internal.core.TensorInternals.view;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Node;
import io.chagres.tensor.internal.elements.Creation;
import io.chagres.tensor.internal.elementwise.Copies;
import io.chagres.tensor.internal.layout.Layout;
import io.chagres.tensor.internal.layout.Shapes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Several tensors as one, in their promoted type. */
public final class Concatenation {
    private Concatenation() {}

    public static Tensor concat(List<Tensor> parts, int axis) {
        return concat("concat", List.copyOf(parts), axis);
    }

    public static Tensor stack(List<Tensor> parts, int axis) {
        for (Tensor part : parts) {
            if (!Arrays.equals(layoutOf(part).shape, layoutOf(parts.getFirst()).shape)) {
                throw new IllegalArgumentException(
                        "stack: the shapes " + layoutOf(parts.getFirst()) + " and " + layoutOf(part) + " differ");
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
        Layout first = layoutOf(parts.getFirst());
        int axis = Shapes.axis(operation, givenAxis, first.shape);
        DType dtype = parts.getFirst().dtype();
        long[] shape = Shapes.with(first.shape, axis, 0);
        for (Tensor part : parts) {
            if (part.requireOpen(operation).ndim() != first.rank()
                    || !Arrays.equals(Shapes.without(layoutOf(part).shape, axis), Shapes.without(shape, axis))) {
                throw new IllegalArgumentException(operation + ": the shapes " + first + " and " + layoutOf(part)
                        + " differ outside axis " + axis);
            }
            dtype = dtype.promote(part.dtype());
            shape[axis] += part.size(axis);
            Shapes.size(operation, shape);
        }
        Tensor result = Creation.uninitialized(operation, dtype, shape);
        List<Node.Edge> edges = new ArrayList<>();
        long start = 0;
        for (Tensor part : parts) {
            Copies.transfer(part, view(result, layoutOf(result).slice(axis, start, part.size(axis), 1)));
            long from = start;
            long length = part.size(axis);
            if (part.requiresGrad()) {
                edges.add(new Node.Edge(part, grad -> grad.narrow(axis, from, length)));
            }
            start += length;
        }
        return Node.record(result, edges);
    }
}
