/** Operations on positions: gather and scatter, sorting, searching and sets. */
@org.jspecify.annotations.NullMarked
package io.chagres.tensor.internal.indexing;
