/**
 * The primitives of layers, each with its own derivative. They take tensors of one type, float32 or float64, whose shapes
 * the layer has checked. Pictures have their channels last, so that the inner loops run over adjacent channels.
 *
 * <p>Work is cut into units by its shape alone, and a sum over units is taken in their order. So the number of threads
 * changes no bit.
 */
@org.jspecify.annotations.NullMarked
package io.chagres.tensor.internal.layers;
