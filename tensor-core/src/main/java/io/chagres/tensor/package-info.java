/**
 * Arrays of any rank in native memory, with NumPy's semantics.
 *
 * {@snippet :
 * try (Scope scope = Scope.open()) {
 *     Tensor x = Tensor.of(new float[] {1, 2, 3, 4, 5, 6}, 2, 3);
 *     Tensor w = Tensor.normal(DType.FLOAT32, new SplittableRandom(1), 4, 3).withGrad();
 *     Tensor y = x.matmul(w.permute(1, 0));
 *     Tensor slope = y.multiply(y).sum().backward().of(w);
 * }
 * }
 *
 * <p>A result belongs to the innermost open scope of the thread that made it, and a view to the scope of its base. Using
 * a tensor after its scope has closed throws; it never reads other data.
 */
@org.jspecify.annotations.NullMarked
package io.chagres.tensor;
