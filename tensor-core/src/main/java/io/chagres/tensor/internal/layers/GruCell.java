package io.chagres.tensor.internal.layers;

import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.loops.Op;
import io.chagres.tensor.internal.loops.Span;

/** PyTorch's GRU. It keeps the gates (reset, update, candidate), and the state's share in the candidate. It has no cell. */
public final class GruCell extends Recurrence {
    public GruCell(Tensor x, int size) {
        super(x, size, 3, 4, false);
    }

    @Override
    void advance(Step step, Span cell, Span after) {
        int n = step.length();
        Span kept = step.kept();
        Span input = step.input();
        Span candidate = kept.row(2);
        rows.add(1, 2 * n, input, input, step.hidden());
        kernels.map(Op.SIGMOID, 2L * n, kept, input);
        rows.copy(1, n, kept.row(3), step.hidden().row(2));
        rows.multiplyAdd(1, n, input, kept, kept.row(3), input.row(2));
        kernels.map(Op.TANH, n, candidate, input);
        rows.centredMultiplyAdd(1, n, after, step.before(), candidate, kept.row(1), candidate);
    }

    @Override
    void retreat(Step step, Span state, Span cell) {
        int n = step.length();
        Span kept = step.kept();
        Span ofUpdate = step.input().row(1);
        Span ofCandidate = step.input().row(2);
        rows.subtract(1, n, ofUpdate, step.before(), kept.row(2));
        rows.sigmoidGrad(1, n, ofUpdate, state, ofUpdate, kept.row(1));
        rows.fill(1, n, ofCandidate, 1);
        rows.subtract(1, n, ofCandidate, ofCandidate, kept.row(1));
        rows.tanhGrad(1, n, ofCandidate, state, ofCandidate, kept.row(2));
        rows.sigmoidGrad(1, n, step.input(), ofCandidate, kept.row(3), kept);
        rows.copy(1, 2 * n, step.hidden(), step.input());
        rows.multiply(1, n, step.hidden().row(2), ofCandidate, kept);
        rows.multiply(1, n, state, state, kept.row(1));
    }
}
