package io.chagres.onnx.internal.text;

import io.chagres.onnx.internal.json.Json;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** How the vectors of a text's tokens become one. */
public enum Pooling {
    MEAN("mean_tokens"),
    CLS("cls_token"),
    MAX("max_tokens"),
    LAST("lasttoken");

    private static final String FIELD = "pooling_mode";

    private final String flag;

    Pooling(String flag) {
        this.flag = FIELD + "_" + flag;
    }

    /** The option, or else what Sentence Transformers saved in the folder, or else the mean. */
    public static Pooling of(Options options, ModelFolder folder) {
        return options.choice("pooling", "mean", "cls", "max", "last")
                .map(Pooling::named)
                .orElseGet(() -> saved(folder.pooling()));
    }

    private static Pooling named(String word) {
        return valueOf(word.toUpperCase(Locale.ROOT));
    }

    private static Pooling saved(Json json) {
        if (!json.get(FIELD).isNull()) {
            return named(
                    json.get(FIELD).choice("mean", "cls", "max", "lasttoken").replace("token", ""));
        }
        List<String> flags = json.names().stream()
                .filter(name -> name.startsWith(FIELD) && json.get(name).flag(false))
                .toList();
        return flags.isEmpty()
                ? MEAN
                : Arrays.stream(values())
                        .filter(pooling -> flags.equals(List.of(pooling.flag)))
                        .findAny()
                        .orElseThrow(() -> json.wrong("asks for " + String.join(" and ", flags)
                                + ", which Chagres does not have. Set the option pooling to mean, cls, max or last"));
    }

    /** Of the first {@code tokens} rows of a matrix. */
    float[] pool(float[] matrix, int tokens, int width) {
        int from = this == LAST ? tokens - 1 : 0;
        float[] result = Arrays.copyOfRange(matrix, from * width, (from + 1) * width);
        if (this == MAX) {
            for (int i = width; i < tokens * width; i++) {
                result[i % width] = Math.max(result[i % width], matrix[i]);
            }
        } else if (this == MEAN) {
            double[] sums = new double[width];
            for (int start = 0; start < tokens * width; start += width) {
                for (int i = 0; i < width; i++) {
                    sums[i] += matrix[start + i];
                }
            }
            for (int i = 0; i < width; i++) {
                result[i] = (float) (sums[i] / tokens);
            }
        }
        return result;
    }
}
