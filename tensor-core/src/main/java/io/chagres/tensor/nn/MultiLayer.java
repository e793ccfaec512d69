package io.chagres.tensor.nn;

import io.chagres.tensor.Tensor;
import java.util.List;

/**
 * A layer with several inputs or outputs. Like any other, it is a record. It runs a part of this kind through {@link
 * Forward#run}.
 */
public interface MultiLayer extends Layer {
    /** The first axis of each input and of each output counts rows. */
    List<Tensor> forward(Forward pass, List<Tensor> inputs);

    /** Runs it on one input, for which it must give one output. */
    @Override
    default Tensor forward(Forward pass, Tensor input) {
        List<Tensor> outputs = forward(pass, List.of(input));
        if (outputs.size() != 1) {
            throw pass.misfit(this, "it gives " + outputs.size() + " outputs where one is needed");
        }
        return outputs.getFirst();
    }
}
