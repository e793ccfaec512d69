package io.chagres.tensor.internal.core;

import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;
import static io.chagres.tensor.internal.core.TensorInternals.newTensor;
import static io.chagres.tensor.internal.core.TensorInternals.nodeOf;
import static io.chagres.tensor.internal.core.TensorInternals.storageOf;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;

/**
 * How a tensor was made, for reverse-mode differentiation. Immutable, and reached only from tensors, so there is no
 * tape and threads do not meet. A node without inputs is a leaf.
 */
public final class Node {
    /**
     * Turns the gradient of a result into that of one input. It may leave the gradient in the broadcast shape and the
     * promoted type: the backward pass sums and casts it.
     */
    public interface Derivative {
        Tensor of(Tensor grad);
    }

    /** Given the gradient of a result, says what the gradient of each input is. Only inputs with a history are asked for. */
    public interface Derivatives {
        IntFunction<Tensor> of(Tensor grad);
    }

    /** One input of an operation. */
    public record Edge(Node input, Derivative derivative) {
        /** For a tensor that records gradients. */
        public Edge(Tensor input, Derivative derivative) {
            this(Objects.requireNonNull(nodeOf(input)), derivative);
        }
    }

    public final DType dtype;
    public final long[] shape;
    public final List<Node> inputs;

    /** For each of the {@link #inputs}, the index under which {@link #derivatives} knows it. */
    final int[] positions;

    final Derivatives derivatives;

    private Node(Tensor tensor, List<Node> inputs, int[] positions, Derivatives derivatives) {
        this.dtype = tensor.dtype();
        this.shape = layoutOf(tensor).shape;
        this.inputs = inputs;
        this.positions = positions;
        this.derivatives = derivatives;
    }

    public static Tensor leaf(Tensor tensor) {
        if (!tensor.requireOpen("withGrad").dtype().isFloating()) {
            throw new IllegalArgumentException(
                    "withGrad: a tensor of " + tensor.dtype() + " has no gradient; cast it to a floating type");
        }
        return attach(tensor, List.of());
    }

    /** For an operation without a derivative: returns the input, unless it is closed or records gradients. */
    public static Tensor refuse(String operation, Tensor input) {
        if (nodeOf(input.requireOpen(operation)) != null) {
            throw new IllegalArgumentException(operation + ": gradients cannot flow through it; pass detach()");
        }
        return input;
    }

    /** The result, with its history if the input has one. */
    public static Tensor record(Tensor result, Tensor input, Derivative derivative) {
        return nodeOf(input) == null ? result : attach(result, List.of(new Edge(input, derivative)));
    }

    public static Tensor record(Tensor result, List<Edge> edges) {
        return edges.isEmpty() ? result : attach(result, edges);
    }

    /** For an operation whose derivatives share their work. */
    public static Tensor record(Tensor result, List<Tensor> inputs, Derivatives derivatives) {
        List<Node> tracked = new ArrayList<>();
        int[] positions = new int[inputs.size()];
        for (int i = 0; i < positions.length; i++) {
            Node node = nodeOf(inputs.get(i));
            if (node != null) {
                positions[tracked.size()] = i;
                tracked.add(node);
            }
        }
        return tracked.isEmpty() ? result : attach(result, tracked, positions, derivatives);
    }

    private static Tensor attach(Tensor tensor, List<Edge> edges) {
        List<Node> inputs = new ArrayList<>(edges.size());
        int[] positions = new int[edges.size()];
        for (Edge edge : edges) {
            positions[inputs.size()] = inputs.size();
            inputs.add(edge.input);
        }
        return attach(
                tensor,
                inputs,
                positions,
                grad -> index -> edges.get(index).derivative.of(grad));
    }

    private static Tensor attach(Tensor tensor, List<Node> inputs, int[] positions, Derivatives derivatives) {
        return newTensor(
                storageOf(tensor), tensor.dtype(), layoutOf(tensor), new Node(tensor, inputs, positions, derivatives));
    }
}
