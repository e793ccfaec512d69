/** Reads the numbers in a column's cells, and makes tensors of them, for both training and prediction. */
@org.jspecify.annotations.NullMarked
package io.chagres.ml.internal.data;
