/** Elementwise operations, casts and copies: their type rules, their derivatives, and their fused evaluation over tiles. */
@org.jspecify.annotations.NullMarked
package io.chagres.tensor.internal.elementwise;
