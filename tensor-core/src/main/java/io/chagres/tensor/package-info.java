/**
 * Arrays of any rank in native memory, with NumPy's semantics and with gradients.
 *
 * {@snippet :
 * import io.chagres.memory.Scope;
 * import io.chagres.tensor.*;
 *
 * void main() {
 *     try (Scope scope = Scope.open()) {
 *         Tensor x = Tensor.of(new float[] {1, 2, 3, 4, 5, 6}, 2, 3);
 *         Tensor w = Tensor.ones(DType.FLOAT32, 3).withGrad();
 *         Tensor gradient = x.matmul(w).square().sum().backward().of(w);
 *         IO.println(Arrays.toString(gradient.toFloatArray())); // Prints: [132.0, 174.0, 216.0]
 *     }
 * }
 * }
 *
 * <h2>Ownership</h2>
 *
 * A result belongs to the innermost open scope of the thread that made it, and a view to the scope of its base. {@code
 * scope.keep(tensor)} carries one out. Outside any scope, the garbage collector frees it. Using a tensor after its
 * scope has closed throws; it never reads other data.
 *
 * <h2>Threads</h2>
 *
 * A tensor follows its scope: one from {@code Scope.open} is for that thread alone. Any number of threads may read any
 * other. Writes in place take no lock, so order them as you would for an array.
 */
@org.jspecify.annotations.NullMarked
package io.chagres.tensor;
