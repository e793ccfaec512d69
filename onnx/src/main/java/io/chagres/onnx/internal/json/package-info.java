/** The JSON files of a model's folder. */
@org.jspecify.annotations.NullMarked
package io.chagres.onnx.internal.json;
