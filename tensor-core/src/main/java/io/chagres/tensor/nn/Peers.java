package io.chagres.tensor.nn;

import io.chagres.tensor.Tensor;
import java.io.IOException;

/**
 * The ranks that share each batch, as a {@link Trainer} needs them. With a group of the collectives it is {@code tensor ->
 * group.allReduce(tensor, Reduction.SUM)}.
 */
@FunctionalInterface
public interface Peers {
    /** Overwrites a tensor with the sum of that of all ranks. Calls come one at a time, but not all on one thread. */
    void sum(Tensor tensor) throws IOException;
}
