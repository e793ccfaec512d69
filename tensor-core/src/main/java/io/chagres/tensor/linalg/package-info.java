/**
 * Linear algebra on LAPACK, for matrices and stacks of them.
 *
 * {@snippet :
 * import io.chagres.memory.Scope;
 * import io.chagres.tensor.Tensor;
 * import io.chagres.tensor.linalg.Linalg;
 *
 * void main() {
 *     try (Scope scope = Scope.open()) {
 *         Tensor a = Tensor.of(new double[] {2, 1, 1, 3}, 2, 2);
 *         Tensor b = Tensor.of(new double[] {4, 7}, 2);
 *         IO.println(Arrays.toString(Linalg.solve(a, b).toDoubleArray())); // Prints: [1.0, 2.0]
 *     }
 * }
 * }
 *
 * <h2>Ownership</h2>
 *
 * Inputs are never changed. Results belong to the innermost scope, and {@code scope.keep} carries out a record of
 * factors whole.
 *
 * <h2>Threads</h2>
 *
 * Any number of threads may call, virtual ones too. LAPACK runs on threads with large stacks while the caller waits.
 *
 * <h2>Failures</h2>
 *
 * A matrix that is singular, is not positive definite or does not converge throws {@link
 * java.lang.ArithmeticException}.
 */
@org.jspecify.annotations.NullMarked
package io.chagres.tensor.linalg;
