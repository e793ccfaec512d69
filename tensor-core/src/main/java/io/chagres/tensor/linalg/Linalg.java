package io.chagres.tensor.linalg;

import io.chagres.tensor.Tensor;

/** Linear algebra on stacks of matrices, which are a tensor's last two axes. Any thread may call, virtual ones too. */
public final class Linalg {
    private Linalg() {}

    /**
     * Solves {@code a x = b} by LU with partial pivoting. As in NumPy 2, {@code b} is a vector if it has one axis and a
     * stack of matrices otherwise, leading axes broadcast, and integers are solved in float64.
     *
     * @throws IllegalArgumentException if the shapes do not fit, or a value is NaN or infinite
     * @throws ArithmeticException if a matrix is singular
     */
    public static Tensor solve(Tensor a, Tensor b) {
        return Solve.of(a, b);
    }
}
