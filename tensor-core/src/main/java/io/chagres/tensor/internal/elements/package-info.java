/** Creating tensors, and reading and writing their elements in any type. */
@org.jspecify.annotations.NullMarked
package io.chagres.tensor.internal.elements;
