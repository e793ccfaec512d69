/** The threads of our own kernels, and how numbered units of work are shared among them. */
@org.jspecify.annotations.NullMarked
package io.chagres.tensor.internal.parallel;
