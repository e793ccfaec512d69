/** What a tensor is made of: its storage, its autograd history with the backward pass, and the tree of an expression. */
@org.jspecify.annotations.NullMarked
package io.chagres.tensor.internal.core;
