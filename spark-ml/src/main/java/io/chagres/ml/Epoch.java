package io.chagres.ml;

import io.chagres.ml.internal.train.EpochReport;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * The progress of training after one pass over the rows.
 *
 * @param number counted from 1
 * @param loss the weighted mean over the epoch's rows, each as it was before its step
 * @param validationLoss NaN if there are no validation rows
 * @param metrics those of {@code accuracy}, {@code auc} and {@code rmse} that suit the prediction rule. With validation
 *     rows it also has theirs, as {@code validationAccuracy} and so on
 */
public record Epoch(int number, double loss, double validationLoss, double rowsPerSecond, Map<String, Double> metrics) {
    /** Copies the metrics. */
    public Epoch {
        metrics = Collections.unmodifiableMap(new LinkedHashMap<>(metrics));
    }

    static Epoch of(EpochReport report) {
        Map<String, Double> training = report.training();
        Map<String, Double> validation = report.validation();
        Map<String, Double> all = new LinkedHashMap<>(training);
        validation.forEach((name, value) ->
                all.put("validation" + Character.toUpperCase(name.charAt(0)) + name.substring(1), value));
        all.keySet().removeAll(Set.of("loss", "validationLoss"));
        return new Epoch(
                report.number(),
                training.getOrDefault("loss", Double.NaN),
                validation.getOrDefault("loss", Double.NaN),
                report.rowsPerSecond(),
                all);
    }

    @Override
    public String toString() {
        StringBuilder text = new StringBuilder(String.format(Locale.ROOT, "epoch %d: loss %.4g", number, loss));
        if (!Double.isNaN(validationLoss)) {
            text.append(String.format(Locale.ROOT, ", validation loss %.4g", validationLoss));
        }
        text.append(String.format(Locale.ROOT, ", %,.0f rows/s", rowsPerSecond));
        metrics.forEach((name, value) -> text.append(String.format(
                Locale.ROOT, ", %s %.4g", name.replaceAll("(?=[A-Z])", " ").toLowerCase(Locale.ROOT), value)));
        return text.toString();
    }
}
