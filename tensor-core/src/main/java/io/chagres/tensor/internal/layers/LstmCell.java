package io.chagres.tensor.internal.layers;

import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.Op;
import io.chagres.tensor.internal.Span;

/** PyTorch's LSTM. It keeps the gates (input, forget, candidate, output), the cell before, and the tanh of that after. */
public final class LstmCell extends Recurrence {
    public LstmCell(Tensor inputs) {
        super(inputs, 4, 6);
    }

    @Override
    boolean addsHidden() {
        return true;
    }

    @Override
    void advance(Step step, Span input, Span hidden, Span cell, Span after) {
        int n = step.count();
        Span kept = step.kept();
        rows.add(n, 4 * size, hidden, hidden, input);
        kernels.map(Op.SIGMOID, n, 2 * size, kept, hidden);
        kernels.map(Op.TANH, n, size, part(kept, 2), part(hidden, 2));
        kernels.map(Op.SIGMOID, n, size, part(kept, 3), part(hidden, 3));
        rows.copy(n, size, part(kept, 4), cell);
        rows.multiply(n, size, cell, cell, part(kept, 1));
        rows.multiplyAdd(n, size, cell, kept, part(kept, 2), cell);
        kernels.map(Op.TANH, n, size, part(kept, 5), cell);
        rows.multiply(n, size, after, part(kept, 3), part(kept, 5));
    }

    @Override
    void retreat(Step step, Span state, Span cell, Span ofInput, Span ofHidden) {
        int n = step.count();
        Span kept = step.kept();
        rows.sigmoidSlope(n, size, part(ofInput, 3), state, part(kept, 5), part(kept, 3));
        rows.tanhSlope(n, size, state, state, part(kept, 3), part(kept, 5));
        rows.add(n, size, cell, cell, state);
        rows.sigmoidSlope(n, size, ofInput, cell, part(kept, 2), kept);
        rows.sigmoidSlope(n, size, part(ofInput, 1), cell, part(kept, 4), part(kept, 1));
        rows.tanhSlope(n, size, part(ofInput, 2), cell, kept, part(kept, 2));
        rows.multiply(n, size, cell, cell, part(kept, 1));
        rows.fill(n, size, state, 0);
    }
}
