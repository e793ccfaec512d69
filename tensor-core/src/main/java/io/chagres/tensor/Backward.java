package io.chagres.tensor;

import io.chagres.memory.Scope;
import io.chagres.tensor.internal.Core;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.IntFunction;

/** The backward pass. It uses no recursion, since a history may be far deeper than a stack. */
final class Backward {
    private Backward() {}

    static Gradients from(Tensor loss) {
        Node root = root(loss);
        Map<Node, Tensor> leaves = new HashMap<>();
        Set<Storage> handedOut = new HashSet<>();
        try (Scope pass = Scope.open()) {
            propagate(
                    root,
                    countUses(root),
                    (leaf, slope) -> leaves.put(
                            leaf, slope.isContiguous() && handedOut.add(slope.storage) ? slope : slope.copy()));
            return pass.keep(new Gradients(leaves));
        }
    }

    /** Reports the leaves that the loss does not reach, and then each of the others as soon as its slope is complete. */
    static void stream(Tensor loss, List<Tensor> leaves, Core.Sink sink) {
        Node root = root(loss);
        Map<Node, Integer> uses = countUses(root);
        Map<Node, Integer> indices = new HashMap<>();
        for (int i = 0; i < leaves.size(); i++) {
            Node leaf = Objects.requireNonNull(leaves.get(i).node);
            indices.put(leaf, i);
            if (!uses.containsKey(leaf) && !leaf.equals(root)) {
                sink.accept(i, null);
            }
        }
        try (Scope pass = Scope.open()) {
            propagate(root, uses, (leaf, slope) -> {
                Integer index = indices.get(leaf);
                if (index != null) {
                    sink.accept(index, slope);
                }
            });
        }
    }

    private static Node root(Tensor loss) {
        Node root = loss.requireOpen("backward").node;
        if (root == null) {
            throw new IllegalStateException(
                    "backward: the tensor records no gradients; compute it from one made by withGrad()");
        }
        if (loss.size() != 1) {
            throw new IllegalArgumentException(
                    "backward: the shape " + loss.layout + " is not a single number; reduce it first, as with sum()");
        }
        return root;
    }

    /** Visits a node once all who used it have added to its slope. Slopes have no history, so nothing is recorded. */
    private static void propagate(Node root, Map<Node, Integer> waiting, BiConsumer<Node, Tensor> leaves) {
        Map<Node, Tensor> slopes = new HashMap<>(Map.of(root, Tensor.full(root.dtype, 1, root.shape)));
        Deque<Node> ready = new ArrayDeque<>(Set.of(root));
        while (!ready.isEmpty()) {
            Node node = ready.pop();
            Tensor slope = Objects.requireNonNull(slopes.remove(node));
            if (node.inputs.isEmpty()) {
                leaves.accept(node, slope);
            }
            IntFunction<Tensor> parts = node.derivatives.of(slope);
            for (int i = 0; i < node.inputs.size(); i++) {
                Node input = node.inputs.get(i);
                Tensor part = Reductions.sumTo(parts.apply(i), input.shape);
                slopes.merge(input, part.dtype() == input.dtype ? part : part.astype(input.dtype), Tensor::add);
                if (waiting.merge(input, -1, Integer::sum) == 0) {
                    ready.push(input);
                }
            }
        }
    }

    private static Map<Node, Integer> countUses(Node root) {
        Map<Node, Integer> uses = new HashMap<>();
        Deque<Node> unvisited = new ArrayDeque<>(Set.of(root));
        while (!unvisited.isEmpty()) {
            for (Node input : unvisited.pop().inputs) {
                if (uses.merge(input, 1, Integer::sum) == 1) {
                    unvisited.push(input);
                }
            }
        }
        return uses;
    }
}
