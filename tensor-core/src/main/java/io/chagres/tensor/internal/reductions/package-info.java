/** Reductions over axes and what is built on them: running sums, softmax and statistics. */
@org.jspecify.annotations.NullMarked
package io.chagres.tensor.internal.reductions;
