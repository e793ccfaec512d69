package io.chagres.tensor.internal.core;

import io.chagres.memory.Keepable;
import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;

/** Runs an operation that is made of others, and so needs no derivative of its own. */
public final class Composite {
    private Composite() {}

    /** The values in between are freed, unless an input records gradients: then the backward pass needs them. */
    public static <T extends Keepable> T of(String operation, List<Tensor> inputs, Supplier<T> work) {
        boolean recorded = false;
        for (Tensor input : inputs) {
            recorded |= input.requireOpen(operation).requiresGrad();
        }
        if (recorded) {
            return work.get();
        }
        try (Scope temporary = Scope.open()) {
            return temporary.keep(work.get());
        }
    }

    /** The tensor itself if it has that type, else a copy that has. */
    public static Tensor as(Tensor tensor, DType dtype) {
        return tensor.dtype() == dtype ? tensor : tensor.astype(dtype);
    }

    /** Carries a result out of a temporary scope, in the given type. */
    public static Tensor keepAs(Scope temporary, Tensor result, DType dtype) {
        return temporary.keep(result.dtype() == dtype ? result : result.astype(dtype));
    }

    /** The type that a mean of such elements has. */
    public static DType real(DType dtype) {
        return dtype.isFloating() ? dtype : DType.FLOAT64;
    }

    /** Returns the tensor if it is open and has at least two axes. */
    public static Tensor requireMatrices(String operation, Tensor tensor) {
        if (tensor.requireOpen(operation).ndim() < 2) {
            throw new IllegalArgumentException(
                    operation + ": the shape " + Arrays.toString(tensor.shape()) + " has fewer than 2 axes");
        }
        return tensor;
    }
}
