package io.chagres.tensor.nn;

import static io.chagres.tensor.nn.Inputs.ANY;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Composite;
import io.chagres.tensor.internal.layers.Attend;
import io.chagres.tensor.internal.layers.Linear;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * PyTorch's {@code MultiheadAttention} with {@code batch_first}. {@link Layers#multiheadAttention} makes one.
 *
 * <p>Its first inputs are sequences of [rows, positions, size]: one that attends to itself; a query and a sequence that
 * is both key and value; or query, key and value. Any number of masks follow. A mask of [rows, keys] hides padding, and one
 * of [rows or 1, heads or 1, queries or 1, keys] hides pairs. A bool mask hides where it is true, and a floating one is added
 * to the scores. A query that may see no key attends to nothing.
 *
 * @param causal whether a position sees only itself and those before it
 */
public record Attention(int size, int heads, double dropout, boolean causal) implements MultiLayer {
    /** The heads must divide the size. */
    public Attention {
        Inputs.requirePositive("attention", size, heads);
        Inputs.requireShare("attention", "dropout", dropout);
        if (size % heads != 0) {
            throw new IllegalArgumentException("attention: " + heads + " heads do not divide its size " + size);
        }
    }

    /** With that share of the attention weights dropped in training. */
    public Attention withDropout(double share) {
        return new Attention(size, heads, share, causal);
    }

    /** With or without a mask that hides later positions. */
    public Attention withCausalMask(boolean present) {
        return new Attention(size, heads, dropout, present);
    }

    @Override
    public List<Weight> weights() {
        return List.of(
                Weight.uniform("in_proj_weight", Math.sqrt(1.5 / size), 3L * size, size),
                Weight.filled("in_proj_bias", 0, 3L * size),
                Weight.uniform("weight", 1 / Math.sqrt(size), size, size).under("out_proj"),
                Weight.filled("bias", 0, size).under("out_proj"));
    }

    @Override
    public List<Tensor> forward(Forward pass, List<Tensor> inputs) {
        return List.of(attend(pass, this, "", inputs));
    }

    /** With the weights that the owner declared under that prefix. */
    Tensor attend(Forward pass, Layer owner, String prefix, List<Tensor> inputs) {
        Tensor weight = pass.weight(owner, prefix + "in_proj_weight");
        Tensor bias = pass.weight(owner, prefix + "in_proj_bias");
        int sequences =
                Math.clamp(inputs.stream().takeWhile(input -> input.ndim() == 3).count(), 1, 3);
        List<Tensor> projected = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            Tensor input = Inputs.sequence(pass, owner, inputs.get(Math.min(i, sequences - 1)), size, weight);
            if (i > 0
                    && !Inputs.has(
                            input,
                            inputs.getFirst().size(0),
                            i == 1 ? ANY : projected.get(1).size(1),
                            size)) {
                throw pass.misfit(
                        owner,
                        "its sequences need the same rows, and its keys and values the same positions, but they are "
                                + Inputs.shapes(inputs.subList(0, sequences)));
            }
            projected.add(
                    Linear.of(input, weight.narrow(0, (long) i * size, size), bias.narrow(0, (long) i * size, size)));
        }
        Tensor query = projected.get(0);
        Tensor key = projected.get(1);
        Tensor mask = mask(pass, owner, inputs.subList(sequences, inputs.size()), query, key.size(1));
        return Linear.of(
                Attend.of(query, key, projected.get(2), mask, heads, pass.drop(dropout)),
                pass.weight(owner, prefix + "out_proj.weight"),
                pass.weight(owner, prefix + "out_proj.bias"));
    }

    /** The sum of all masks, as the primitive takes it. */
    private @Nullable Tensor mask(Forward pass, Layer owner, List<Tensor> masks, Tensor query, long keys) {
        long rows = query.size(0);
        long queries = query.size(1);
        long[] whole = {rows, heads, queries, keys};
        Tensor hidden = Tensor.full(query.dtype(), Double.NEGATIVE_INFINITY);
        Tensor sum = causal ? hidden.broadcastTo(1, 1, queries, keys).triu(1) : null;
        for (Tensor given : masks) {
            Tensor mask = Inputs.has(given, rows, keys) ? given.reshape(rows, 1, 1, keys) : given;
            if (!Inputs.has(mask, ANY, ANY, ANY, keys)
                    || IntStream.range(0, 3).anyMatch(axis -> mask.size(axis) != 1 && mask.size(axis) != whole[axis])) {
                throw Inputs.wrongShape(
                        pass,
                        owner,
                        "a mask of [" + rows + ", " + keys + "], or one of four axes that broadcasts to "
                                + Arrays.toString(whole),
                        given);
            }
            if (mask.dtype() != DType.BOOL && !mask.dtype().isFloating()) {
                throw pass.misfit(owner, "a mask is bool or floating, not " + mask.dtype());
            }
            Tensor added = mask.dtype() == DType.BOOL
                    ? mask.where(hidden, Tensor.zeros(query.dtype()))
                    : Composite.as(mask, query.dtype());
            sum = sum == null ? added : sum.add(added);
        }
        return sum == null
                ? null
                : sum.broadcastTo(sum.size(0), sum.size(1), queries, keys).matrixTranspose();
    }
}
