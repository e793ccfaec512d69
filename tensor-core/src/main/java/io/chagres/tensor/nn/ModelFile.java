package io.chagres.tensor.nn;

import io.chagres.memory.Scope;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.io.Safetensors;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;

/**
 * The contents of a model or a checkpoint, which docs/training.md describes.
 *
 * @param state a trainer's tensors, without the prefix that keeps them apart from the weights
 */
record ModelFile(Layer network, Map<String, Tensor> weights, Map<String, Tensor> state, Map<String, String> metadata) {
    private static final String FORMAT = "chagres.format";
    private static final String VERSION = "1";
    private static final String NETWORK = "chagres.network";

    /** No weight's name has a slash. */
    private static final String STATE = "trainer/";

    static void write(Path file, Model model, Map<String, Tensor> state, Map<String, String> more) {
        Map<String, Tensor> tensors = new HashMap<>(model.weights());
        state.forEach((name, tensor) -> tensors.put(STATE + name, tensor));
        Map<String, String> metadata = new HashMap<>(more);
        metadata.put(FORMAT, VERSION);
        metadata.put(NETWORK, model.structure.text());
        Safetensors.write(file, tensors, metadata);
    }

    /** The contents live as long as the call. What {@code use} refuses is reported as a fault of the file. */
    static <T> T read(Path file, Function<ModelFile, T> use) {
        Map<String, String> metadata = Safetensors.metadata(file);
        try (Scope temporary = Scope.open()) {
            String format = metadata.get(FORMAT);
            String network = metadata.get(NETWORK);
            if (format == null || network == null) {
                throw new IllegalArgumentException(
                        "it has weights and no network. Load them with Model.of(network, Safetensors.read(file)).");
            }
            if (!format.equals(VERSION)) {
                throw new IllegalArgumentException(
                        "its format is " + format + ", and this Chagres reads " + VERSION + ". Use a later Chagres.");
            }
            ModelFile contents = new ModelFile(Layers.parse(network), new HashMap<>(), new HashMap<>(), metadata);
            Safetensors.read(file).forEach((name, tensor) -> {
                if (name.startsWith(STATE)) {
                    contents.state.put(name.substring(STATE.length()), tensor);
                } else {
                    contents.weights.put(name, tensor);
                }
            });
            return use.apply(contents);
        } catch (IllegalArgumentException e) {
            String message = "cannot load " + file + ": " + e.getMessage();
            throw new UncheckedIOException(message, new IOException(message, e));
        }
    }
}
