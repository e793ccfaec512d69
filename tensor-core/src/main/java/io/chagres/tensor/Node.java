package io.chagres.tensor;

import io.chagres.tensor.internal.Core;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;

/**
 * How a tensor was made, for reverse-mode differentiation. Immutable, and reached only from tensors, so there is no
 * tape and threads do not meet. A node without inputs is a leaf.
 */
final class Node {
    /**
     * Turns the slope of a result into that of one input. It may leave the slope in the broadcast shape and the
     * promoted type: the backward pass sums and casts it.
     */
    interface Derivative {
        Tensor of(Tensor slope);
    }

    record Edge(Node input, Derivative derivative) {}

    final DType dtype;
    final long[] shape;
    final List<Node> inputs;

    /** Its answers are numbered as {@link #inputs} are. */
    final Core.Derivatives derivatives;

    private Node(Tensor tensor, List<Node> inputs, Core.Derivatives derivatives) {
        this.dtype = tensor.dtype();
        this.shape = tensor.layout.shape;
        this.inputs = inputs;
        this.derivatives = derivatives;
    }

    static Tensor leaf(Tensor tensor) {
        if (!tensor.requireOpen("withGrad").dtype().isFloating()) {
            throw new IllegalArgumentException(
                    "withGrad: a tensor of " + tensor.dtype() + " has no gradient; cast it to a floating type");
        }
        return attach(tensor, List.of());
    }

    /** For an operation without a derivative: returns the input, unless it is closed or records gradients. */
    static Tensor refuse(String operation, Tensor input) {
        if (input.requireOpen(operation).node != null) {
            throw new IllegalArgumentException(operation + ": gradients cannot flow through it; pass detach()");
        }
        return input;
    }

    /** The result, with its history if the input has one. */
    static Tensor record(Tensor result, Tensor input, Derivative derivative) {
        return input.node == null ? result : attach(result, List.of(new Edge(input.node, derivative)));
    }

    static Tensor record(Tensor result, List<Edge> edges) {
        return edges.isEmpty() ? result : attach(result, edges);
    }

    /** For an operation whose derivatives share their work. */
    static Tensor record(Tensor result, List<Tensor> inputs, Core.Derivatives derivatives) {
        List<Node> tracked = new ArrayList<>();
        int[] positions = new int[inputs.size()];
        for (int i = 0; i < positions.length; i++) {
            Node node = inputs.get(i).node;
            if (node != null) {
                positions[tracked.size()] = i;
                tracked.add(node);
            }
        }
        return tracked.isEmpty()
                ? result
                : attach(result, tracked, slope -> {
                    IntFunction<Tensor> parts = derivatives.of(slope);
                    return index -> parts.apply(positions[index]);
                });
    }

    private static Tensor attach(Tensor tensor, List<Edge> edges) {
        Node[] inputs = new Node[edges.size()];
        Arrays.setAll(inputs, index -> edges.get(index).input);
        return attach(
                tensor,
                Arrays.asList(inputs),
                slope -> index -> edges.get(index).derivative.of(slope));
    }

    private static Tensor attach(Tensor tensor, List<Node> inputs, Core.Derivatives derivatives) {
        return new Tensor(tensor.storage, tensor.dtype(), tensor.layout, new Node(tensor, inputs, derivatives));
    }
}
