/** Matrix products on OpenBLAS or in Java, and the contractions that become such products, like einsum. */
@org.jspecify.annotations.NullMarked
package io.chagres.tensor.internal.matmul;
