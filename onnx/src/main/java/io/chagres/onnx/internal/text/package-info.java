/** What the text models share: their folder, their options and their inputs. */
@org.jspecify.annotations.NullMarked
package io.chagres.onnx.internal.text;
