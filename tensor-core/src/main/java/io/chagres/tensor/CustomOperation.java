package io.chagres.tensor;

import io.chagres.tensor.internal.core.Node;
import io.chagres.tensor.internal.core.SavedTensor;
import java.util.Arrays;
import java.util.List;

/**
 * An operation whose gradient you supply, like a {@code torch.autograd.Function}. Use it where differentiating the
 * steps would be slow or inexact, or where they have no gradient.
 */
public interface CustomOperation {
    /** Computes the result. The inputs have no history, so any code will do. */
    Tensor forward(List<Tensor> inputs);

    /**
     * The gradient for each input, in its shape. That for an input which records no gradients is ignored.
     *
     * @param gradient that of the loss with respect to the result
     */
    List<Tensor> backward(Tensor gradient, List<Tensor> inputs, Tensor result);

    /** Runs {@link #forward}. The result records gradients if it is floating and an input does. */
    default Tensor apply(Tensor... inputs) {
        List<Tensor> given = List.of(inputs);
        Tensor result = forward(given.stream().map(Tensor::detach).toList()).detach();
        if (!result.dtype().isFloating() || given.stream().noneMatch(Tensor::requiresGrad)) {
            return result;
        }
        String name = getClass().getName();
        List<SavedTensor> saved =
                given.stream().map(input -> SavedTensor.of(name, input)).toList();
        SavedTensor output = SavedTensor.of(name, result);
        return Node.record(result, given, grad -> {
            List<Tensor> parts =
                    backward(grad, saved.stream().map(SavedTensor::get).toList(), output.get());
            if (parts.size() != given.size()) {
                throw new IllegalArgumentException(
                        name + ": backward gave " + parts.size() + " gradients for " + given.size() + " inputs");
            }
            return index -> {
                Tensor part = parts.get(index);
                if (!Arrays.equals(part.layout.shape, given.get(index).layout.shape)) {
                    throw new IllegalArgumentException(name + ": backward gave a gradient of " + part.layout
                            + " for input " + index + ", which is " + given.get(index).layout);
                }
                return part.detach();
            };
        });
    }
}
