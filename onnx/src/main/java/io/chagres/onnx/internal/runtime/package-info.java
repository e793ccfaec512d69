/** A session of ONNX Runtime on our tensors and budgets. */
@org.jspecify.annotations.NullMarked
package io.chagres.onnx.internal.runtime;
