/** {@code bin/bench onnx}. */
@org.jspecify.annotations.NullMarked
package io.chagres.benchmarks.onnx;
