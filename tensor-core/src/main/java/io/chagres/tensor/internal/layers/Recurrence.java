package io.chagres.tensor.internal.layers;

import io.chagres.ffi.blas.Matrix;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Node;
import io.chagres.tensor.internal.loops.RowLoops;
import io.chagres.tensor.internal.loops.Span;
import io.chagres.tensor.internal.parallel.Primitives;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One direction of one recurrent layer, over all time steps. Rows do not depend on each other, so a thread takes a few of
 * them through the whole sequence and never waits. All products of a step are made then, a gate at a time, while their
 * factors are in the cache. A gate's values for those rows are adjacent, so each loop of a cell is one long run.
 */
public abstract sealed class Recurrence permits LstmCell, GruCell {
    private static final int ROWS_AT_ONCE = 32;

    /** The float32 values in a cache line. */
    private static final int LINE = 16;

    final Kernels kernels;
    final RowLoops rows;
    private final int gates;
    private final int keeps;
    private final boolean adds;
    private final int steps;
    private final int count;
    private final int inputs;
    private final int size;
    private final int chunks;

    /**
     * @param x of [steps, rows, inputs]
     * @param keeps how many values of the state's size the cell keeps of each step
     * @param adds whether the cell needs only the sum of the input's and the state's share in each gate
     */
    Recurrence(Tensor x, int size, int gates, int keeps, boolean adds) {
        this.size = size;
        this.gates = gates;
        this.keeps = keeps;
        this.adds = adds;
        kernels = Kernels.of(x);
        rows = kernels.rows();
        steps = Kernels.size(x, 0);
        count = Kernels.size(x, 1);
        inputs = Kernels.size(x, 2);
        chunks = Math.max(Math.ceilDiv(count, ROWS_AT_ONCE), count >= 16 ? 2 : 0);
    }

    /**
     * One step of some rows.
     *
     * @param length the values in their state, which is also the stride from one gate or kept value to the next
     * @param input the input's share in each gate, with its bias, or the gradient of that
     * @param hidden likewise for the state. It is the same memory if the cell adds them
     * @param before the state before the step
     */
    record Step(int length, Span input, Span hidden, Span kept, Span before) {}

    /** Writes the state after the step, and updates the cell. It may overwrite the shares. */
    abstract void advance(Step step, Span cell, Span after);

    /**
     * Writes the gradients of the shares.
     *
     * @param state the gradient of the state after the step. It becomes what reaches the state before, apart from the weight
     * @param cell likewise for the cell
     */
    abstract void retreat(Step step, Span state, Span cell);

    private void run(int parts, List<Tensor> tensors, Primitives.Unit unit) {
        long work = (long) steps * count * gates * size * (4 + (size + inputs) / Kernels.BLAS_GAIN);
        Primitives.parallel(parts, work, 2L * ROWS_AT_ONCE * gates * size, tensors, unit);
    }

    private Step step(int own, Span scratch, Span kept, Span before) {
        int length = own * size;
        Span input = scratch.withStride(length);
        return new Step(length, input, adds ? input : input.row(gates), kept.withStride(length), before);
    }

    /**
     * Gives [steps + 2, rows, size]: the first state, that after each step, and the last cell.
     *
     * @param weights in PyTorch's order: those of the input and of the state, and then their biases
     */
    public final Tensor apply(Tensor input, List<Tensor> weights, Tensor state, Tensor cell) {
        List<Tensor> all =
                Stream.concat(Stream.of(input, state, cell), weights.stream()).toList();
        boolean tracked = all.stream().anyMatch(Tensor::requiresGrad);
        Tensor x = Primitives.plain(input);
        List<Tensor> w = weights.stream().map(Primitives::plain).toList();
        Tensor states = Primitives.uninitialized(kernels.dtype(), steps + 2L, count, size);
        states.select(0, 0).copyFrom(state.detach());
        states.select(0, -1).copyFrom(cell.detach());
        Tensor kept = Primitives.uninitialized(kernels.dtype(), tracked ? steps : 1, count, (long) keeps * size);
        Tensor bias = adds ? w.get(2).add(w.get(3)) : w.get(2);
        run(
                chunks,
                List.of(states, kept, x, turned(w.get(0)), turned(w.get(1)), bias, w.get(3)),
                (chunk, spans, scratch) -> {
                    int first = Kernels.start(count, chunk, chunks);
                    int own = Kernels.start(count, chunk + 1, chunks) - first;
                    for (long at = first; at < (long) steps * count; at += count) {
                        Step step = step(own, scratch, spans[1].row(tracked ? at : first), spans[0].row(at));
                        addShares(step.input, spans[2].row(at).matrix(own, inputs), spans[3], spans[5]);
                        addShares(step.hidden, step.before.matrix(own, size), spans[4], adds ? null : spans[6]);
                        advance(step, spans[0].row((steps + 1L) * count + first), spans[0].row(at + count));
                    }
                });
        if (!tracked) {
            return states;
        }
        List<Supplier<Tensor>> saved = Stream.of(states, x, w.get(0), w.get(1))
                .map(one -> Primitives.save("recurrent", one))
                .toList();
        boolean ofInput = input.requiresGrad();
        return Node.record(
                states,
                all,
                grad -> backward(
                        Primitives.plain(grad),
                        saved.stream().map(Supplier::get).toList(),
                        kept,
                        ofInput));
    }

    /** As [gates, values, size]. */
    private Tensor turned(Tensor weight) {
        return spaced(weight.reshape(gates, size, -1).matrixTranspose());
    }

    /**
     * A copy with room after each row. BLAS reads a weight where it lies, in every step, so its rows should start on cache
     * lines, and not a power of two apart, where they would compete for the same few.
     */
    private static Tensor spaced(Tensor weight) {
        long[] shape = weight.shape();
        shape[shape.length - 1] = (weight.size(-1) + LINE - 1 & -LINE) | LINE;
        Tensor copy = Primitives.uninitialized(weight.dtype(), shape);
        copy.narrow(-1, 0, weight.size(-1)).copyFrom(weight);
        return copy;
    }

    /** @param bias what the shares start from, or null to add to them */
    private void addShares(Span shares, Matrix values, Span turned, @Nullable Span bias) {
        for (long gate = 0; gate < gates; gate++) {
            Span out = shares.row(gate).withStride(size);
            if (bias != null) {
                rows.copy((int) values.rows(), size, out, bias.skip(gate * size).repeated());
            }
            kernels.addProduct(out, values, turned.row(gate * values.columns()).matrix(values.columns(), size));
        }
    }

    /** @param saved the states, the input, and the two weights */
    private IntFunction<Tensor> backward(Tensor g, List<Tensor> saved, Tensor kept, boolean ofInput) {
        long height = (long) gates * size;
        int parts = Kernels.summingParts(chunks, height * (inputs + size));
        List<Tensor> weights = List.of(ofInput ? spaced(saved.get(2)) : saved.get(2), spaced(saved.get(3)));
        List<Tensor> grads = List.of(
                Tensor.zeros(g.dtype(), ofInput ? steps : 0, count, inputs),
                Tensor.zeros(g.dtype(), count, size),
                g.select(0, -1).copy(),
                Tensor.zeros(g.dtype(), parts, height, inputs),
                Tensor.zeros(g.dtype(), parts, height, size),
                Tensor.zeros(g.dtype(), parts, height),
                Tensor.zeros(g.dtype(), parts, height));
        run(
                parts,
                Stream.of(grads, saved.subList(0, 2), weights, List.of(kept, g))
                        .flatMap(List::stream)
                        .toList(),
                (part, spans, scratch) -> {
                    Side input = new Side(spans[9], spans[3].row(part * height), spans[5].row(part));
                    Side hidden = new Side(spans[10], spans[4].row(part * height), adds ? null : spans[6].row(part));
                    for (int chunk = part; chunk < chunks; chunk += parts) {
                        int first = Kernels.start(count, chunk, chunks);
                        int own = Kernels.start(count, chunk + 1, chunks) - first;
                        Span state = spans[1].row(first);
                        for (long at = (steps - 1L) * count + first; at >= 0; at -= count) {
                            Step step = step(own, scratch, spans[11].row(at), spans[7].row(at));
                            rows.add(1, step.length, state, state, spans[12].row(at + count));
                            retreat(step, state, spans[2].row(first));
                            spread(
                                    input,
                                    step.input,
                                    spans[8].row(at).matrix(own, inputs),
                                    ofInput ? spans[0].row(at) : null);
                            spread(hidden, step.hidden, step.before.matrix(own, size), state);
                        }
                    }
                });
        return index -> switch (index) {
            case 0, 2 -> grads.get(index);
            case 1 -> grads.get(1).add(g.select(0, 0));
            default -> grads.get(adds ? Math.min(index, 5) : index).sum(0);
        };
    }

    /** The weight of the input or of the state, and the sums for its gradient and for its bias's. */
    private record Side(
            Span weight, Span ofWeight, @Nullable Span ofBias) {}

    /** Adds what the gradients of one side's shares mean for its weights, and for the values that it multiplied. */
    private void spread(Side side, Span shares, Matrix values, @Nullable Span ofValues) {
        for (long gate = 0; gate < gates; gate++) {
            Span share = shares.row(gate).withStride(size);
            Matrix grad = share.matrix(values.rows(), size);
            kernels.addProduct(side.ofWeight.row(gate * size), grad.transposed(), values);
            if (side.ofBias != null) {
                Span sum = side.ofBias.skip(gate * size).repeated();
                rows.add((int) values.rows(), size, sum, sum, share);
            }
            if (ofValues != null) {
                kernels.addProduct(ofValues, grad, side.weight.row(gate * size).matrix(size, values.columns()));
            }
        }
    }
}
