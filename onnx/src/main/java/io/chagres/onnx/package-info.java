/**
 * Pretrained models on ONNX Runtime. An {@link io.chagres.onnx.OnnxModel} runs any model on tensors. A {@link
 * io.chagres.onnx.TextModel} adds the {@link io.chagres.onnx.Tokenizer} of its folder, and embeds, classifies or continues
 * texts. This program takes a folder with all-MiniLM-L6-v2:
 *
 * {@snippet :
 * import io.chagres.onnx.TextEmbedder;
 *
 * double dot(float[] a, float[] b) {
 *     return IntStream.range(0, a.length).mapToDouble(i -> a[i] * b[i]).sum();
 * }
 *
 * void main() {
 *     try (TextEmbedder model = TextEmbedder.load(Path.of("minilm"), Map.of("normalize", "true"))) {
 *         List<float[]> vectors = model.embed(List.of("A dog barks.", "The puppy is loud.", "Taxes are due."));
 *         IO.println(model.dimensions() + " numbers"); // Prints: 384 numbers
 *         boolean puppy = dot(vectors.get(0), vectors.get(1)) > dot(vectors.get(0), vectors.get(2));
 *         IO.println(puppy ? "the puppy is nearer" : "taxes are nearer"); // Prints: the puppy is nearer
 *     }
 * }
 * }
 *
 * <p>A model holds native memory, which is charged to a budget, until it is closed. Use after that throws. Nothing here opens
 * a network connection.
 */
@org.jspecify.annotations.NullMarked
package io.chagres.onnx;
