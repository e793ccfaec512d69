package io.chagres.tensor;

import io.chagres.memory.Keepable;
import io.chagres.memory.Scope;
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
        if (leaf.node == null || !leaf.node.edges.isEmpty()) {
            throw new IllegalArgumentException("Gradients.of: the " + leaf.layout
                    + " tensor is not one that withGrad() returned, so no gradient was kept for it");
        }
        Tensor gradient = byLeaf.get(leaf.node);
        return gradient != null ? gradient : Tensor.zeros(leaf.dtype(), leaf.layout.shape);
    }

    @Override
    public void moveOutOf(Scope scope) {
        byLeaf.values().forEach(gradient -> gradient.moveOutOf(scope));
    }
}
