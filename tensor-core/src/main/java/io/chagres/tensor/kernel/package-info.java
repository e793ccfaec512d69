/** One-dimensional loops over memory. Not exported. Most are generated, each with a scalar twin of the same bits. */
@org.jspecify.annotations.NullMarked
package io.chagres.tensor.kernel;
