package io.chagres.tensor.nn;

import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.layers.Linear;
import io.chagres.tensor.internal.layers.RowNorm;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * PyTorch's {@code TransformerEncoderLayer} with {@code batch_first}. {@link Layers#transformerEncoderLayer} makes one. It
 * takes [rows, positions, size], and then any masks that {@link Attention} takes.
 *
 * @param hidden the size inside its feed-forward part
 * @param gelu whether that part uses GELU, and not ReLU
 * @param normFirst whether each part has its layer norm before it, and not after the sum
 */
public record EncoderLayer(
        int size, int heads, int hidden, double dropout, boolean gelu, boolean normFirst, boolean causal)
        implements MultiLayer {
    private static final double EPSILON = 1e-5;

    /** The heads must divide the size. */
    public EncoderLayer {
        Inputs.requirePositive("transformerEncoderLayer", size, heads, hidden);
        Attention _ = new Attention(size, heads, dropout, causal);
    }

    /** With that share dropped in training, in place of 0.1. */
    public EncoderLayer withDropout(double share) {
        return new EncoderLayer(size, heads, hidden, share, gelu, normFirst, causal);
    }

    /** With GELU or with ReLU. */
    public EncoderLayer withGelu(boolean chosen) {
        return new EncoderLayer(size, heads, hidden, dropout, chosen, normFirst, causal);
    }

    /** With the layer norms before or after their parts. */
    public EncoderLayer withNormFirst(boolean first) {
        return new EncoderLayer(size, heads, hidden, dropout, gelu, first, causal);
    }

    /** With or without a mask that hides later positions. */
    public EncoderLayer withCausalMask(boolean present) {
        return new EncoderLayer(size, heads, hidden, dropout, gelu, normFirst, present);
    }

    private Attention attention() {
        return new Attention(size, heads, dropout, causal);
    }

    @Override
    public List<Weight> weights() {
        List<Weight> weights = new ArrayList<>();
        BiConsumer<String, Layer> include =
                (name, part) -> part.weights().forEach(weight -> weights.add(weight.under(name)));
        include.accept("self_attn", attention());
        include.accept("linear1", Layers.dense(size, hidden));
        include.accept("linear2", Layers.dense(hidden, size));
        include.accept("norm1", Layers.layerNorm(size));
        include.accept("norm2", Layers.layerNorm(size));
        return weights;
    }

    @Override
    public List<Tensor> forward(Forward pass, List<Tensor> inputs) {
        List<Tensor> masks = inputs.subList(1, inputs.size());
        if (masks.stream().anyMatch(mask -> mask.ndim() == 3)) {
            throw pass.misfit(
                    this,
                    "it takes one sequence, and masks of two or four axes, but was given " + Inputs.shapes(inputs));
        }
        Tensor input = Inputs.sequence(pass, this, inputs.getFirst(), size, pass.weight(this, "norm1.weight"));
        Tensor attended = block(
                pass,
                "norm1",
                input,
                x -> attention()
                        .attend(
                                pass,
                                this,
                                "self_attn.",
                                Stream.concat(Stream.of(x), masks.stream()).toList()));
        return List.of(block(pass, "norm2", attended, x -> {
            Tensor inner = dense(pass, "linear1", x);
            return dense(pass, "linear2", Basics.Dropout.of(pass, dropout, gelu ? inner.gelu() : inner.relu()));
        }));
    }

    private Tensor block(Forward pass, String norm, Tensor input, UnaryOperator<Tensor> part) {
        UnaryOperator<Tensor> normalize = x ->
                RowNorm.of(x, pass.weight(this, norm + ".weight"), pass.weight(this, norm + ".bias"), EPSILON, true);
        Tensor sum =
                input.add(Basics.Dropout.of(pass, dropout, part.apply(normFirst ? normalize.apply(input) : input)));
        return normFirst ? sum : normalize.apply(sum);
    }

    private Tensor dense(Forward pass, String name, Tensor input) {
        return Linear.of(input, pass.weight(this, name + ".weight"), pass.weight(this, name + ".bias"));
    }

    /** PyTorch's {@code TransformerEncoder}: each layer gets the one before's output, and the same masks. */
    record Stack(List<Layer> layers) implements MultiLayer {
        @Override
        public List<Tensor> forward(Forward pass, List<Tensor> inputs) {
            List<Tensor> values = new ArrayList<>(inputs);
            layers.forEach(layer -> values.set(0, pass.run(layer, values).getFirst()));
            return List.of(values.getFirst());
        }
    }
}
