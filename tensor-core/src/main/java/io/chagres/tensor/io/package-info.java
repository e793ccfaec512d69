/** Tensors in files. */
@org.jspecify.annotations.NullMarked
package io.chagres.tensor.io;
