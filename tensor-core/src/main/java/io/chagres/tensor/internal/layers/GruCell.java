package io.chagres.tensor.internal.layers;

import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.Op;
import io.chagres.tensor.internal.Span;

/** PyTorch's GRU. It keeps the gates (reset, update, candidate), and the state's share in the candidate. It has no cell. */
public final class GruCell extends Recurrence {
    public GruCell(Tensor inputs) {
        super(inputs, 3, 4);
    }

    @Override
    boolean addsHidden() {
        return false;
    }

    @Override
    void advance(Step step, Span input, Span hidden, Span cell, Span after) {
        int n = step.count();
        Span kept = step.kept();
        Span candidate = part(kept, 2);
        rows.add(n, 2 * size, hidden, hidden, input);
        kernels.map(Op.SIGMOID, n, 2 * size, kept, hidden);
        rows.copy(n, size, part(kept, 3), part(hidden, 2));
        rows.multiplyAdd(n, size, hidden, kept, part(kept, 3), part(input, 2));
        kernels.map(Op.TANH, n, size, candidate, hidden);
        rows.centredMultiplyAdd(n, size, after, step.before(), candidate, part(kept, 1), candidate);
    }

    @Override
    void retreat(Step step, Span state, Span cell, Span ofInput, Span ofHidden) {
        int n = step.count();
        Span kept = step.kept();
        Span ofUpdate = part(ofInput, 1);
        Span ofCandidate = part(ofInput, 2);
        rows.subtract(n, size, ofUpdate, step.before(), part(kept, 2));
        rows.sigmoidSlope(n, size, ofUpdate, state, ofUpdate, part(kept, 1));
        rows.fill(n, size, ofCandidate, 1);
        rows.subtract(n, size, ofCandidate, ofCandidate, part(kept, 1));
        rows.tanhSlope(n, size, ofCandidate, state, ofCandidate, part(kept, 2));
        rows.sigmoidSlope(n, size, ofInput, ofCandidate, part(kept, 3), kept);
        rows.copy(n, 2 * size, ofHidden, ofInput);
        rows.multiply(n, size, part(ofHidden, 2), ofCandidate, kept);
        rows.multiply(n, size, state, state, part(kept, 1));
    }
}
