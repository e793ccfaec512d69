/** Shapes, strides and broadcasting, and the walks over several strided operands at once. Nothing here touches memory. */
@org.jspecify.annotations.NullMarked
package io.chagres.tensor.internal.layout;
