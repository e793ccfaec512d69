package io.chagres.onnx;

import io.chagres.onnx.internal.json.Json;
import io.chagres.onnx.internal.runtime.Cancellation;
import io.chagres.onnx.internal.text.Encoder;
import io.chagres.onnx.internal.text.Pooling;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Gives a text its most likely label. A text that is too long loses its end.
 *
 * <p>The labels are {@code id2label} of the folder's {@code config.json}, or else {@code LABEL_0} and so on. A score is the
 * softmax of the logits. It is the sigmoid if there is one label or {@code problem_type} allows several at once, and the
 * logit itself if that is {@code regression}.
 */
public final class TextClassifier extends LoadedText implements TextModel {
    /** A label, and the model's confidence in it. */
    public record Label(String label, double score) {}

    private final Encoder encoder;
    private final List<String> labels;
    private final String problem;

    TextClassifier(TextParts parts) {
        super(parts.session(), parts.truncating());
        parts.require(TextParts.CLASSIFY, List.of());
        encoder = parts.encoder(parts.output("logits", 2, "logits for each text"), Pooling.CLS, tokenizer());
        Json config = parts.folder().config();
        problem = config.get("problem_type")
                .choice("single_label_classification", "multi_label_classification", "regression");
        Json names = config.get("id2label");
        if (!names.isNull() && names.names().size() != encoder.width()) {
            throw names.wrong(
                    "has " + names.names().size() + " labels, but the model gives " + encoder.width() + " logits");
        }
        labels = IntStream.range(0, encoder.width())
                .mapToObj(id -> names.isNull()
                        ? "LABEL_" + id
                        : names.get(Integer.toString(id)).textOrNumber())
                .toList();
    }

    /** {@link #load(Path, Map)} with no options. */
    public static TextClassifier load(Path folder) {
        return load(folder, Map.of());
    }

    /** Like {@link TextModel#load}, for a model that classifies. */
    public static TextClassifier load(Path folder, Map<String, String> options) {
        return TextParts.load(folder, options, TextClassifier::new);
    }

    /** Every label, in the order of the logits. */
    public List<String> labels() {
        return labels;
    }

    /** The best label of a text. If a logit is NaN, or the text has no tokens at all, the score is NaN. */
    public Label classify(String text) {
        return classify(List.of(text), RunOptions.DEFAULT).getFirst();
    }

    /** The best label of each text, in order. This is faster than one at a time, and gives the same. */
    public List<Label> classify(List<String> texts) {
        return classify(texts, RunOptions.DEFAULT);
    }

    /** Like {@link #classify(List)}, with a deadline for all of it or a way to cancel. */
    public List<Label> classify(List<String> texts, RunOptions options) {
        Cancellation limits = options.start();
        List<Encoder.Tokens> tokens = prepare("classify", texts, text -> TextParts.tokens(tokenizer(), text));
        List<float[]> logits = encoder.encode(tokens, limits);
        return IntStream.range(0, texts.size())
                .mapToObj(i -> tokens.get(i).ids().length == 0
                        ? new Label(labels.getFirst(), Double.NaN)
                        : best(logits.get(i)))
                .toList();
    }

    private Label best(float[] logits) {
        int best = 0;
        for (int i = 0; i < logits.length; i++) {
            best = logits[i] > logits[best] || Float.isNaN(logits[i]) ? i : best;
        }
        double highest = logits[best];
        if (problem.equals("regression")) {
            return new Label(labels.get(best), highest);
        }
        double sum = 0;
        for (double logit : logits) {
            sum += StrictMath.exp(logit - highest);
        }
        boolean independent = logits.length == 1 || problem.startsWith("multi");
        return new Label(labels.get(best), 1 / (independent ? 1 + StrictMath.exp(-highest) : sum));
    }

    @Override
    public boolean isBatched() {
        return encoder.isBatched();
    }
}
