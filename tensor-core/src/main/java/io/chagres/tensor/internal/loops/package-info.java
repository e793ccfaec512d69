/** One-dimensional loops over memory. Most are generated, each in a plain and a vector form that give the same bits. */
@org.jspecify.annotations.NullMarked
package io.chagres.tensor.internal.loops;
