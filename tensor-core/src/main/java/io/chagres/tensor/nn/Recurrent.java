package io.chagres.tensor.nn;

import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Composite;
import io.chagres.tensor.internal.layers.GruCell;
import io.chagres.tensor.internal.layers.LstmCell;
import io.chagres.tensor.internal.layers.Recurrence;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/**
 * PyTorch's {@code LSTM} or {@code GRU} with {@code batch_first}. {@link Layers#lstm} and {@link Layers#gru} make one.
 *
 * <p>It takes [rows, positions, inputs], and gives [rows, positions, directions * size]. The first state may follow as an
 * input, and for an LSTM then the first cell. Like PyTorch's, these are [layers * directions, rows, size].
 *
 * @param lstm false for a GRU
 * @param dropout the share that is dropped between its layers in training
 * @param lastOnly whether it gives [rows, directions * size]: the state of each direction once it has read all positions
 * @param states whether the last state, and an LSTM's last cell, follow as outputs
 */
public record Recurrent(
        boolean lstm,
        int inputs,
        int size,
        int layers,
        boolean bidirectional,
        double dropout,
        boolean lastOnly,
        boolean states)
        implements MultiLayer {
    private static final int MOST_LAYERS = 100;

    /** It has at most 100 layers. */
    public Recurrent {
        Inputs.requirePositive("recurrent", inputs, size, layers);
        Inputs.requireShare("recurrent", "dropout", dropout);
        if (layers > MOST_LAYERS) {
            throw new IllegalArgumentException(
                    "recurrent: it has " + layers + " layers, but the most is " + MOST_LAYERS);
        }
    }

    /** With that many layers, each of which reads the one below. */
    public Recurrent withLayers(int count) {
        return new Recurrent(lstm, inputs, size, count, bidirectional, dropout, lastOnly, states);
    }

    /** With or without a second direction, which reads from the end. */
    public Recurrent withBidirectional(boolean both) {
        return new Recurrent(lstm, inputs, size, layers, both, dropout, lastOnly, states);
    }

    /** With that share dropped between its layers in training. */
    public Recurrent withDropout(double share) {
        return new Recurrent(lstm, inputs, size, layers, bidirectional, share, lastOnly, states);
    }

    /** Giving only the last state, as a classifier needs, or that at each position. */
    public Recurrent withLastOnly(boolean last) {
        return new Recurrent(lstm, inputs, size, layers, bidirectional, dropout, last, states);
    }

    /** With or without the last states of all layers as further outputs. */
    public Recurrent withStates(boolean given) {
        return new Recurrent(lstm, inputs, size, layers, bidirectional, dropout, lastOnly, given);
    }

    private int directions() {
        return bidirectional ? 2 : 1;
    }

    private static String suffix(int layer, int direction) {
        return "_l" + layer + (direction == 0 ? "" : "_reverse");
    }

    @Override
    public List<Weight> weights() {
        List<Weight> weights = new ArrayList<>();
        double bound = 1 / Math.sqrt(size);
        long gates = (lstm ? 4L : 3L) * size;
        for (int layer = 0; layer < layers; layer++) {
            for (int direction = 0; direction < directions(); direction++) {
                String suffix = suffix(layer, direction);
                weights.add(Weight.uniform(
                        "weight_ih" + suffix, bound, gates, layer == 0 ? inputs : (long) directions() * size));
                weights.add(Weight.uniform("weight_hh" + suffix, bound, gates, size));
                weights.add(Weight.uniform("bias_ih" + suffix, bound, gates));
                weights.add(Weight.uniform("bias_hh" + suffix, bound, gates));
            }
        }
        return weights;
    }

    @Override
    public List<Tensor> forward(Forward pass, List<Tensor> given) {
        Tensor sequence = Inputs.sequence(pass, this, given.getFirst(), inputs, pass.weight(this, "bias_ih_l0"))
                .permute(1, 0, 2);
        List<Tensor> first = firstStates(pass, given.subList(1, given.size()), sequence);
        long steps = sequence.size(0);
        List<Tensor> runs = new ArrayList<>();
        for (int layer = 0; layer < layers; layer++) {
            Tensor input = layer == 0 ? sequence : Basics.Dropout.of(pass, dropout, sequence);
            List<Tensor> outputs = new ArrayList<>();
            for (int direction = 0; direction < directions(); direction++) {
                runs.add(run(
                        pass, suffix(layer, direction), direction == 0 ? input : input.flip(0), first, runs.size()));
                Tensor output = runs.getLast().narrow(0, 1, steps);
                outputs.add(direction == 0 ? output : output.flip(0));
            }
            sequence = bidirectional ? Tensor.concat(outputs, -1) : outputs.getFirst();
        }
        List<Tensor> last = runs.stream().map(run -> run.select(0, steps)).toList();
        List<Tensor> results = new ArrayList<>();
        results.add(
                lastOnly
                        ? Tensor.concat(last.subList(last.size() - directions(), last.size()), -1)
                        : sequence.permute(1, 0, 2));
        if (states) {
            results.add(Tensor.stack(last, 0));
        }
        if (states && lstm) {
            results.add(Tensor.stack(runs.stream().map(run -> run.select(0, -1)).toList(), 0));
        }
        return results;
    }

    /** The state and the cell. */
    private List<Tensor> firstStates(Forward pass, List<Tensor> given, Tensor sequence) {
        long[] shape = {(long) layers * directions(), sequence.size(1), size};
        if (given.size() > (lstm ? 2 : 1) || given.stream().anyMatch(state -> !Inputs.has(state, shape))) {
            throw pass.misfit(
                    this,
                    "after the sequence it takes " + (lstm ? "a state and a cell" : "a state") + " of "
                            + Arrays.toString(shape) + ", but was given " + Inputs.shapes(given));
        }
        Tensor zeros = Tensor.zeros(sequence.dtype(), shape);
        return Stream.concat(
                        given.stream().map(state -> Composite.as(state, sequence.dtype())), Stream.of(zeros, zeros))
                .toList();
    }

    private Tensor run(Forward pass, String suffix, Tensor input, List<Tensor> first, int index) {
        List<Tensor> weights = Stream.of("weight_ih", "weight_hh", "bias_ih", "bias_hh")
                .map(name -> pass.weight(this, name + suffix))
                .toList();
        Recurrence cell = lstm ? new LstmCell(input, size) : new GruCell(input, size);
        return cell.apply(
                input, weights, first.get(0).select(0, index), first.get(1).select(0, index));
    }
}
