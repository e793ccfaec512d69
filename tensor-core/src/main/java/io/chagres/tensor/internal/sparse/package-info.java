/**
 * Trains a dense layer on sparse rows, in time that depends on the values in a batch and not on the layer's width. An
 * embedding is such a layer, in which each id picks one column.
 *
 * <p>An optimizer also moves the weights of columns that a batch does not have, by their momentum and their decay. Those moves
 * are postponed and not dropped: a {@link io.chagres.tensor.internal.sparse.Backlog} sums them in closed form, and a column
 * catches up when it is next needed. So the result is that of dense training, apart from rounding.
 */
@org.jspecify.annotations.NullMarked
package io.chagres.tensor.internal.sparse;
