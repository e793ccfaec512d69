/**
 * The stages of a {@code tokenizer.json}. A text is cut at its added tokens, normalized, split into words, and each word
 * is turned into ids. Those are truncated, put into a template and padded. Every stage is immutable.
 */
@org.jspecify.annotations.NullMarked
package io.chagres.onnx.internal.tokens;
