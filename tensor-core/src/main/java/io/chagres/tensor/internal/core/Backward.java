package io.chagres.tensor.internal.core;

import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;
import static io.chagres.tensor.internal.core.TensorInternals.nodeOf;
import static io.chagres.tensor.internal.core.TensorInternals.storageOf;

import io.chagres.memory.Scope;
import io.chagres.tensor.Tensor;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The backward pass. It uses no recursion, since a history may be far deeper than a stack. */
public final class Backward {
    private Backward() {}

    /** Receives the gradient of the leaf with that index, or null if the loss does not depend on it. */
    public interface Sink {
        void accept(int leaf, @Nullable Tensor gradient);
    }

    /** The gradient of each leaf, in the caller's scope. */
    public static Map<Node, Tensor> from(Tensor loss) {
        Node root = root(loss);
        Map<Node, Tensor> leaves = new HashMap<>();
        Set<Storage> handedOut = new HashSet<>();
        try (Scope pass = Scope.open()) {
            propagate(
                    root,
                    countUses(root),
                    (leaf, grad) -> leaves.put(
                            leaf, grad.isContiguous() && handedOut.add(storageOf(grad)) ? grad : grad.copy()));
            for (Tensor gradient : leaves.values()) {
                pass.keep(gradient);
            }
            return leaves;
        }
    }

    /** Reports the leaves that the loss does not reach, and then each of the others as soon as its gradient is complete. */
    public static void stream(Tensor loss, List<Tensor> leaves, Sink sink) {
        Node root = root(loss);
        Map<Node, Integer> uses = countUses(root);
        Map<Node, Integer> indices = new HashMap<>();
        for (int i = 0; i < leaves.size(); i++) {
            Node leaf = Objects.requireNonNull(nodeOf(leaves.get(i)));
            indices.put(leaf, i);
            if (!uses.containsKey(leaf) && !leaf.equals(root)) {
                sink.accept(i, null);
            }
        }
        try (Scope pass = Scope.open()) {
            propagate(root, uses, (leaf, grad) -> {
                Integer index = indices.get(leaf);
                if (index != null) {
                    sink.accept(index, grad);
                }
            });
        }
    }

    private static Node root(Tensor loss) {
        Node root = nodeOf(loss.requireOpen("backward"));
        if (root == null) {
            throw new IllegalStateException(
                    "backward: the tensor records no gradients; compute it from one made by withGrad()");
        }
        if (loss.size() != 1) {
            throw new IllegalArgumentException("backward: the shape " + layoutOf(loss)
                    + " is not a single number; reduce it first, as with sum()");
        }
        return root;
    }

    /** Visits a node once all who used it have added to its gradient. Grads have no history, so nothing is recorded. */
    private static void propagate(Node root, Map<Node, Integer> waiting, BiConsumer<Node, Tensor> leaves) {
        Map<Node, Tensor> grads = new HashMap<>(Map.of(root, Tensor.full(root.dtype, 1, root.shape)));
        Deque<Node> ready = new ArrayDeque<>();
        ready.push(root);
        while (!ready.isEmpty()) {
            Node node = ready.pop();
            Tensor grad = Objects.requireNonNull(grads.remove(node));
            if (node.inputs.isEmpty()) {
                leaves.accept(node, grad);
            }
            IntFunction<Tensor> parts = node.derivatives.of(grad);
            for (int i = 0; i < node.inputs.size(); i++) {
                Node input = node.inputs.get(i);
                Tensor part = sumTo(parts.apply(node.positions[i]), input.shape);
                Tensor term = Composite.as(part, input.dtype);
                Tensor before = grads.get(input);
                grads.put(input, before == null ? term : before.add(term));
                if (count(waiting, input, -1) == 0) {
                    ready.push(input);
                }
            }
        }
    }

    /** Undoes broadcasting: sums over the axes that {@code shape} lacks or has as 1. */
    private static Tensor sumTo(Tensor input, long[] shape) {
        if (Arrays.equals(layoutOf(input).shape, shape)) {
            return input;
        }
        int added = input.ndim() - shape.length;
        int[] axes = IntStream.range(0, input.ndim())
                .filter(axis -> axis < added || shape[axis - added] != input.size(axis))
                .toArray();
        return input.sum(axes).reshape(shape);
    }

    private static int count(Map<Node, Integer> uses, Node node, int more) {
        int total = uses.getOrDefault(node, 0) + more;
        uses.put(node, total);
        return total;
    }

    private static Map<Node, Integer> countUses(Node root) {
        Map<Node, Integer> uses = new HashMap<>();
        Deque<Node> unvisited = new ArrayDeque<>();
        unvisited.push(root);
        while (!unvisited.isEmpty()) {
            for (Node input : unvisited.pop().inputs) {
                if (count(uses, input, 1) == 1) {
                    unvisited.push(input);
                }
            }
        }
        return uses;
    }
}
