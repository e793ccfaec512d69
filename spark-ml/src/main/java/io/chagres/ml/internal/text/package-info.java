/** Text models as functions. Only this package uses the module {@code onnx}, which need not be on the class path. */
@org.jspecify.annotations.NullMarked
package io.chagres.ml.internal.text;
