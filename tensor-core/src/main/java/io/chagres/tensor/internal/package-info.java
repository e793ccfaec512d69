/** One-dimensional loops over memory. For Chagres's own modules. Most are generated, each with a scalar twin of the same bits. */
@org.jspecify.annotations.NullMarked
package io.chagres.tensor.internal;
