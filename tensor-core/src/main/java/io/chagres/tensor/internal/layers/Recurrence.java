package io.chagres.tensor.internal.layers;

import static io.chagres.tensor.internal.layers.Kernels.CORE;

import io.chagres.ffi.blas.Matrix;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.Core;
import io.chagres.tensor.internal.RowLoops;
import io.chagres.tensor.internal.Span;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/**
 * One direction of one recurrent layer, over all time steps. The caller has multiplied all inputs by their weights in one
 * product. Rows do not depend on each other, so a thread takes some of them through the whole sequence and never waits.
 */
public abstract sealed class Recurrence permits LstmCell, GruCell {
    private static final int ROWS_AT_ONCE = 32;

    /** The values that a cell keeps of each step, in multiples of the state's size. */
    private final int keeps;

    final Kernels kernels;
    final RowLoops rows;
    final int size;
    final int gates;
    private final int steps;
    private final int count;

    /** @param inputs of [steps, rows, gates * size] */
    Recurrence(Tensor inputs, int gates, int keeps) {
        this.gates = gates;
        this.keeps = keeps;
        kernels = Kernels.of(inputs);
        rows = kernels.rows();
        steps = Kernels.size(inputs, 0);
        count = Kernels.size(inputs, 1);
        size = Kernels.size(inputs, 2) / gates;
    }

    /** One step of some rows: what the cell keeps of it, and the state before it. */
    record Step(int count, Span kept, Span before) {}

    /**
     * @param hidden the state times its weight, plus its bias. It may be overwritten
     * @param cell the state that is no output, which is updated in place
     */
    abstract void advance(Step step, Span input, Span hidden, Span cell, Span after);

    /**
     * Writes the slopes of {@code input} and {@code hidden}.
     *
     * @param state the slope of the state after the step. It becomes what reaches the state before, apart from the weight
     * @param cell likewise for the cell
     */
    abstract void retreat(Step step, Span state, Span cell, Span ofInput, Span ofHidden);

    /** Whether {@code input} and {@code hidden} are simply added, and so have one slope. */
    abstract boolean addsHidden();

    final Span part(Span values, int index) {
        return values.skip((long) index * size);
    }

    private void run(List<Tensor> tensors, Core.Unit unit) {
        long work = (long) steps * count * gates * size * (4 + size / Kernels.BLAS_GAIN);
        CORE.parallel(parts(), work, (long) ROWS_AT_ONCE * gates * size, tensors, unit);
    }

    private int parts() {
        return Math.max(Math.ceilDiv(count, ROWS_AT_ONCE), count >= 16 ? 2 : 0);
    }

    /** Gives [steps + 2, rows, size]: the first state, that after each step, and the last cell. */
    public final Tensor apply(Tensor inputs, Tensor weight, Tensor bias, Tensor state, Tensor cell) {
        List<Tensor> all = List.of(inputs, weight, bias, state, cell);
        boolean tracked = all.stream().anyMatch(Tensor::requiresGrad);
        Tensor states = CORE.uninitialized(kernels.dtype(), steps + 2L, count, size);
        states.select(0, 0).copyFrom(state.detach());
        states.select(0, -1).copyFrom(cell.detach());
        Tensor kept = CORE.uninitialized(kernels.dtype(), tracked ? steps : 1, count, (long) keeps * size);
        Tensor turned = CORE.plain(weight.matrixTranspose());
        run(List.of(states, kept, CORE.plain(inputs), turned, CORE.plain(bias)), (part, spans, scratch) -> {
            int first = Kernels.start(count, part, parts());
            int own = Kernels.start(count, part + 1, parts()) - first;
            Span hidden = scratch.withStride((long) gates * size);
            Span cells = spans[0].row((steps + 1L) * count + first);
            for (long at = first; at < (long) steps * count; at += count) {
                Step step = new Step(own, spans[1].row(tracked ? at : first), spans[0].row(at));
                rows.copy(own, gates * size, hidden, spans[4].repeated());
                addProduct(hidden, step.before.matrix(own, size), spans[3], gates * size);
                advance(step, spans[2].row(at), hidden, cells, spans[0].row(at + count));
            }
        });
        if (!tracked) {
            return states;
        }
        Supplier<Tensor> savedWeight = CORE.save("recurrent", CORE.plain(weight));
        Supplier<Tensor> savedStates = CORE.save("recurrent", states);
        return CORE.record(states, all, slope -> backward(CORE.plain(slope), savedWeight.get(), savedStates.get(), kept));
    }

    private void addProduct(Span out, Matrix left, Span right, int columns) {
        int each = Integer.getInteger("each", 1 << 20);
        for (int first = 0; first < columns; first += each) {
            kernels.addProduct(out.skip(first), left, right.skip(first).matrix(left.columns(), Math.min(each, columns - first)));
        }
    }

    private IntFunction<Tensor> backward(Tensor g, Tensor weight, Tensor states, Tensor kept) {
        Tensor ofInputs = CORE.uninitialized(g.dtype(), steps, count, (long) gates * size);
        Tensor ofHidden = addsHidden() ? ofInputs : CORE.uninitialized(g.dtype(), ofInputs.shape());
        Tensor ofState = Tensor.zeros(g.dtype(), count, size);
        Tensor ofCell = g.select(0, -1).copy();
        run(List.of(states, kept, g, weight, ofInputs, ofHidden, ofState, ofCell), (part, spans, _) -> {
            int first = Kernels.start(count, part, parts());
            int own = Kernels.start(count, part + 1, parts()) - first;
            Span state = spans[6].row(first);
            for (long at = (steps - 1L) * count + first; at >= 0; at -= count) {
                rows.add(own, size, state, state, spans[2].row(at + count));
                Step step = new Step(own, spans[1].row(at), spans[0].row(at));
                retreat(step, state, spans[7].row(first), spans[4].row(at), spans[5].row(at));
                addProduct(state, spans[5].row(at).matrix(own, (long) gates * size), spans[3], size);
            }
        });
        Tensor flat = ofHidden.reshape(-1, (long) gates * size);
        return index -> switch (index) {
            case 0 -> ofInputs;
            case 1 -> Linear.product(flat, true, states.narrow(0, 0, steps).reshape(-1, size), false, null);
            case 2 -> flat.sum(0);
            case 3 -> ofState.add(g.select(0, 0));
            default -> ofCell;
        };
    }
}
