package io.chagres.tensor.internal.layers;

import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.loops.Op;
import io.chagres.tensor.internal.loops.Span;

/** PyTorch's LSTM. It keeps the gates (input, forget, candidate, output), the cell before, and the tanh of that after. */
public final class LstmCell extends Recurrence {
    public LstmCell(Tensor x, int size) {
        super(x, size, 4, 6, true);
    }

    @Override
    void advance(Step step, Span cell, Span after) {
        int n = step.length();
        Span kept = step.kept();
        Span shares = step.input();
        kernels.map(Op.SIGMOID, 2L * n, kept, shares);
        kernels.map(Op.TANH, n, kept.row(2), shares.row(2));
        kernels.map(Op.SIGMOID, n, kept.row(3), shares.row(3));
        rows.copy(1, n, kept.row(4), cell);
        rows.multiply(1, n, cell, cell, kept.row(1));
        rows.multiplyAdd(1, n, cell, kept, kept.row(2), cell);
        kernels.map(Op.TANH, n, kept.row(5), cell);
        rows.multiply(1, n, after, kept.row(3), kept.row(5));
    }

    @Override
    void retreat(Step step, Span state, Span cell) {
        int n = step.length();
        Span kept = step.kept();
        Span shares = step.input();
        rows.sigmoidGrad(1, n, shares.row(3), state, kept.row(5), kept.row(3));
        rows.tanhGrad(1, n, state, state, kept.row(3), kept.row(5));
        rows.add(1, n, cell, cell, state);
        rows.sigmoidGrad(1, n, shares, cell, kept.row(2), kept);
        rows.sigmoidGrad(1, n, shares.row(1), cell, kept.row(4), kept.row(1));
        rows.tanhGrad(1, n, shares.row(2), cell, kept, kept.row(2));
        rows.multiply(1, n, cell, cell, kept.row(1));
        rows.fill(1, n, state, 0);
    }
}
