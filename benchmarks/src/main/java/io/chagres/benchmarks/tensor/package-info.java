/** Tensors beside C OpenBLAS, ND4J, NumPy and PyTorch. */
@org.jspecify.annotations.NullMarked
package io.chagres.benchmarks.tensor;
