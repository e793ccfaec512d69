package io.chagres.tensor.internal.matmul;

import io.chagres.tensor.Tensor;

/** Multiplies matrices that are the last two axes of three non-empty tensors. For one thread. */
interface MatmulKernel extends AutoCloseable {
    interface Factory {
        MatmulKernel open(Tensor a, Tensor b, Tensor product);
    }

    /** Does one member of the batch, given the first element of each matrix. */
    void multiply(long aOffset, long bOffset, long productOffset);

    @Override
    default void close() {}
}
