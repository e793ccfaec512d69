package io.chagres.onnx;

import io.chagres.onnx.internal.json.Json;
import io.chagres.onnx.internal.runtime.Cancellation;
import io.chagres.onnx.internal.runtime.ValueInfo;
import io.chagres.onnx.internal.text.Encoder;
import io.chagres.onnx.internal.text.Options;
import io.chagres.onnx.internal.text.Pooling;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * Turns texts into vectors. A text that is too long loses its end.
 *
 * <p>A vector is the mean of the tokens' vectors, unless the folder has the files of Sentence Transformers, or these options
 * say otherwise: {@code pooling} ({@code mean}, {@code cls}, {@code max} or {@code last}) and {@code normalize} (to length 1).
 * Where neither names a pooling, a model's output {@code sentence_embedding} is taken as it is.
 */
public final class TextEmbedder extends LoadedText implements TextModel {
    private final Encoder encoder;
    private final String prompt;
    private final boolean lowercase;
    private final boolean normalize;

    TextEmbedder(TextParts parts) {
        super(parts.session(), parts.truncating());
        parts.require(TextParts.EMBED, Options.EMBEDDING);
        List<Json> modules = parts.folder().modules().items();
        prompt = parts.folder().sentencePrompt();
        lowercase = parts.folder().lowercasesSentences();
        normalize = parts.options().flag("normalize").orElse(modules.stream().anyMatch(one -> is(one, "Normalize")));
        encoder = parts.encoder(output(parts, modules), Pooling.of(parts.options(), parts.folder()), tokenizer());
    }

    private static boolean is(Json module, String kinds) {
        return module.get("type").text().matches("(.*\\.)?(" + kinds + ")");
    }

    private static ValueInfo output(TextParts parts, List<Json> modules) {
        if (parts.options().text("pooling").isEmpty()) {
            Optional<Json> other = modules.stream()
                    .filter(module -> !is(module, "Transformer|Pooling|Normalize"))
                    .findFirst();
            Optional<ValueInfo> pooled = parts.output(port -> port.name.equals("sentence_embedding"));
            if (other.isPresent()) {
                return pooled.orElseThrow(() -> other.get()
                        .get("type")
                        .unsupported("Transformer, Pooling and Normalize. Export the model with its output"
                                + " sentence_embedding, which covers every module"));
            }
            // Optimum builds the modules into the model, and does not write their files.
            if (pooled.isPresent() && parts.folder().pooling().isNull()) {
                return pooled.get();
            }
            if (parts.output(port -> port.rank() != 2).isEmpty()) {
                return parts.output("sentence_embedding", 2, "a vector for each text");
            }
        }
        return parts.output("last_hidden_state", 3, "a vector for each token");
    }

    /** {@link #load(Path, Map)} with no options. */
    public static TextEmbedder load(Path folder) {
        return load(folder, Map.of());
    }

    /** Like {@link TextModel#load}, for a model that embeds. */
    public static TextEmbedder load(Path folder, Map<String, String> options) {
        return TextParts.load(folder, options, TextEmbedder::new);
    }

    /** The length of every vector. */
    public int dimensions() {
        return encoder.width();
    }

    /** The vector of a text. One that has no tokens at all gives zeros. */
    public float[] embed(String text) {
        return embed(List.of(text), RunOptions.DEFAULT).getFirst();
    }

    /** The vector of each text, in order. This is faster than one at a time, and gives the same. */
    public List<float[]> embed(List<String> texts) {
        return embed(texts, RunOptions.DEFAULT);
    }

    /** Like {@link #embed(List)}, with a deadline for all of it or a way to cancel. */
    public List<float[]> embed(List<String> texts, RunOptions options) {
        Cancellation limits = options.start();
        List<float[]> vectors = encoder.encode(prepare("embed", texts, this::tokens), limits);
        if (normalize) {
            vectors.forEach(TextEmbedder::normalize);
        }
        return vectors;
    }

    private Encoder.Tokens tokens(String text) {
        String whole = prompt.concat(text);
        return TextParts.tokens(tokenizer(), lowercase ? whole.toLowerCase(Locale.ROOT) : whole);
    }

    private static void normalize(float[] vector) {
        double squares = 0;
        for (double value : vector) {
            squares += value * value;
        }
        double length = Math.sqrt(squares);
        for (int i = 0; i < vector.length && length > 0; i++) {
            vector[i] = (float) (vector[i] / length);
        }
    }

    @Override
    public boolean isBatched() {
        return encoder.isBatched();
    }
}
