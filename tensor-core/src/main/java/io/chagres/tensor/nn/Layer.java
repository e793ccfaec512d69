package io.chagres.tensor.nn;

import io.chagres.tensor.Tensor;
import java.util.List;

/**
 * A network or a part of one. It holds no weights and never changes. {@link Layers} has the usual ones.
 *
 * <p>Your own is a public record. Its components are its settings ({@code int}, {@code long}, {@code double}, {@code
 * boolean}, and {@code List<Integer>}) and its parts ({@code Layer} or {@code List<Layer>}), which is how it is saved and how its weights get
 * PyTorch's names. One instance that is used in several places has one set of weights. For several inputs
 * or outputs, see {@link MultiLayer}.
 *
 * {@snippet :
 * public record Residual(Layer inner) implements Layer {
 *     public Tensor forward(Forward pass, Tensor x) {
 *         return x.add(inner.forward(pass, x).relu());
 *     }
 * }
 * }
 */
public interface Layer {
    /** The first axis of the input and of the result counts rows. */
    Tensor forward(Forward pass, Tensor input);

    /** Its own weights, not those of its parts. */
    default List<Weight> weights() {
        return List.of();
    }
}
