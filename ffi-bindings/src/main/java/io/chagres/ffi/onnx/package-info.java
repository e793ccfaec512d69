/** Checked wrappers of ONNX Runtime's C API. A failed call throws {@link io.chagres.ffi.onnx.OrtException}. */
@org.jspecify.annotations.NullMarked
package io.chagres.ffi.onnx;
