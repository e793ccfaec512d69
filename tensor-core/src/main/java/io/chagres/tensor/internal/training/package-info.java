/** Helpers of losses and of the trainer that need only tensors: checks of labels and targets, and the sum of gradients over ranks. */
@org.jspecify.annotations.NullMarked
package io.chagres.tensor.internal.training;
