/** A network as a function of a row, and the columns that {@code transform} makes of its output. */
@org.jspecify.annotations.NullMarked
package io.chagres.ml.internal.predict;
