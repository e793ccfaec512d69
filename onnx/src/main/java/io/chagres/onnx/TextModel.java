package io.chagres.onnx;

import io.chagres.onnx.internal.text.ModelFolder;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * A model with its tokenizer, from a folder with {@code model.onnx} and {@code tokenizer.json}. Any number of threads may
 * use it at once. A text's result does not depend on the other texts of a call.
 *
 * <p>Every kind takes these options, whose names match in any case:
 *
 * <ul>
 *   <li>{@code task}: {@code embed}, {@code classify} or {@code generate}, where the folder does not make it clear
 *   <li>{@code model}: another model file, as a path from the folder
 *   <li>{@code maxLength}: the most tokens of a text
 *   <li>{@code threads}: as in {@link OnnxModel#load(Path, int)}
 *   <li>{@code name}: what the memory snapshot calls the model, in place of the folder's name
 * </ul>
 */
public sealed interface TextModel extends AutoCloseable permits TextEmbedder, TextClassifier, TextGenerator {
    /**
     * Loads the kind of model that the folder holds, and tries it on a few tokens.
     *
     * @throws java.io.UncheckedIOException if a file is missing or damaged, or the model fails the trial
     * @throws IllegalArgumentException if an option is unknown or has a wrong value
     */
    static TextModel load(Path folder, Map<String, String> options) {
        return TextParts.load(folder, options, parts -> switch (parts.task()) {
            case TextParts.EMBED -> new TextEmbedder(parts);
            case TextParts.CLASSIFY -> new TextClassifier(parts);
            default -> new TextGenerator(parts);
        });
    }

    /** The places in a folder where the model is looked for, in order. */
    static List<String> modelFiles() {
        return ModelFolder.MODELS;
    }

    /** The other files of a folder that are read if they exist, apart from {@link OnnxModel#weightFiles}. */
    static List<String> configurationFiles() {
        return ModelFolder.TEXT_FILES;
    }

    /** The tokenizer, with the limit on length that this model applies. */
    Tokenizer tokenizer();

    /** False if texts run one at a time, because a trial showed that this model's results depend on their batch. */
    boolean isBatched();

    /** As {@link OnnxModel#close}. A call that has more batches or tokens to go then throws. */
    @Override
    void close();
}
