package io.chagres.tensor;

import io.chagres.memory.Keepable;
import io.chagres.memory.Scope;
import io.chagres.tensor.internal.core.Node;
import java.util.Map;

/** The outcome of one {@link Tensor#backward}. The gradients belong to the scope in which that was called. */
public final class Gradients implements Keepable {
    private final Map<Node, Tensor> byLeaf;

    Gradients(Map<Node, Tensor> byLeaf) {
        this.byLeaf = byLeaf;
    }

    /**
     * The gradient for a tensor that {@link Tensor#withGrad} returned: contiguous, of its shape and type, and sharing
     * memory with no other. It is zeros if the loss does not depend on that tensor.
     */
    public Tensor of(Tensor leaf) {
        Tensor gradient = byLeaf.get(nodeOf("of", leaf));
        return gradient != null ? gradient : Tensor.zeros(leaf.dtype(), leaf.layout.shape);
    }

    /** Whether the loss was computed from a tensor that {@link Tensor#withGrad} returned. Its gradient may still be zero. */
    public boolean has(Tensor leaf) {
        return byLeaf.containsKey(nodeOf("has", leaf));
    }

    private static Node nodeOf(String method, Tensor leaf) {
        if (leaf.node == null || !leaf.node.inputs.isEmpty()) {
            throw new IllegalArgumentException("Gradients." + method + ": the " + leaf.layout
                    + " tensor is not one that withGrad() returned, so no gradient was kept for it");
        }
        return leaf.node;
    }

    @Override
    public void moveOutOf(Scope scope) {
        byLeaf.values().forEach(gradient -> gradient.moveOutOf(scope));
    }
}
