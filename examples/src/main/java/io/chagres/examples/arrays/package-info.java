/**
 * Whole programs on tensors, which learn from Fashion-MNIST. Each has a twin for NumPy in {@code examples/src/numpy}, and
 * takes the folder of the data as its argument.
 */
@org.jspecify.annotations.NullMarked
package io.chagres.examples.arrays;
