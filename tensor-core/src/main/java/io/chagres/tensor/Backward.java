package io.chagres.tensor;

import io.chagres.memory.Scope;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** The backward pass. It uses no recursion, since a history may be far deeper than a stack. */
final class Backward {
    private Backward() {}

    static Gradients from(Tensor loss) {
        Node root = loss.requireOpen("backward").node;
        if (root == null) {
            throw new IllegalStateException(
                    "backward: the tensor records no gradients; compute it from one made by withGrad()");
        }
        if (loss.size() != 1) {
            throw new IllegalArgumentException(
                    "backward: the shape " + loss.layout + " is not a single number; reduce it first, as with sum()");
        }
        try (Scope pass = Scope.open()) {
            return pass.keep(new Gradients(propagate(root)));
        }
    }

    /** Visits a node once all who used it have added to its slope. Slopes have no history, so nothing is recorded. */
    private static Map<Node, Tensor> propagate(Node root) {
        Map<Node, Integer> waiting = countUses(root);
        Map<Node, Tensor> slopes = new HashMap<>(Map.of(root, Tensor.full(root.dtype, 1, root.shape)));
        Map<Node, Tensor> leaves = new HashMap<>();
        Set<Storage> handedOut = new HashSet<>();
        Deque<Node> ready = new ArrayDeque<>(Set.of(root));
        while (!ready.isEmpty()) {
            Node node = ready.pop();
            Tensor slope = Objects.requireNonNull(slopes.remove(node));
            if (node.edges.isEmpty()) {
                leaves.put(node, slope.isContiguous() && handedOut.add(slope.storage) ? slope : slope.copy());
            }
            for (Node.Edge edge : node.edges) {
                Node input = edge.input();
                Tensor part = Reductions.sumTo(edge.derivative().of(slope), input.shape);
                slopes.merge(input, part.dtype() == input.dtype ? part : part.astype(input.dtype), Tensor::add);
                if (waiting.merge(input, -1, Integer::sum) == 0) {
                    ready.push(input);
                }
            }
        }
        return leaves;
    }

    private static Map<Node, Integer> countUses(Node root) {
        Map<Node, Integer> uses = new HashMap<>();
        Deque<Node> unvisited = new ArrayDeque<>(Set.of(root));
        while (!unvisited.isEmpty()) {
            for (Node.Edge edge : unvisited.pop().edges) {
                if (uses.merge(edge.input(), 1, Integer::sum) == 1) {
                    unvisited.push(edge.input());
                }
            }
        }
        return uses;
    }
}
