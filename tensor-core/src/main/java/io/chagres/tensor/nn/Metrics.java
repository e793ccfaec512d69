package io.chagres.tensor.nn;

import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.training.Targets;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * Collects the loss over many batches, and how well the network's first output fits its target. Pass it to {@link
 * Trainer#step(Batch, Metrics)} or {@link Trainer#evaluate}, and read it with {@link Trainer#report}. Rows count by their
 * weights, and targets that the loss ignores do not count. For one thread.
 */
public final class Metrics {
    /** The AUC treats scores as tied if they fall in one of this many bins, which are 0.0001 wide around a logit of 0. */
    private static final int BINS = 1 << 14;

    private enum Kind {
        CLASSES,
        BINARY,
        VALUES
    }

    private final Kind kind;
    private final boolean probabilities;
    private double[] losses = {};
    private double weight;

    /** Of right answers, or of squared errors. */
    private double sum;

    /** The weights of the negative and of the positive targets, by score. It is empty until there is one. */
    private double[] bins = {};

    private Metrics(Kind kind, boolean probabilities) {
        this.kind = kind;
        this.probabilities = probabilities;
    }

    /** For a logit of each class along the last axis. It reports {@code accuracy}, and {@code auc} for two classes. */
    public static Metrics ofClasses() {
        return new Metrics(Kind.CLASSES, false);
    }

    /** For a logit of each target, which is 0 or 1. It reports {@code accuracy} and {@code auc}. */
    public static Metrics ofBinary() {
        return new Metrics(Kind.BINARY, false);
    }

    /** For a regression. It reports {@code rmse}. */
    public static Metrics ofValues() {
        return new Metrics(Kind.VALUES, false);
    }

    /** New metrics of the same kind, for a network that gives probabilities in place of logits. */
    public Metrics fromProbabilities() {
        return new Metrics(kind, true);
    }

    /** A target that does not fit the output, as a custom loss may have, adds only its loss. */
    void add(double[] termSums, Loss loss, Tensor output, Batch batch) {
        losses = Arrays.copyOf(losses, termSums.length);
        Arrays.setAll(losses, i -> losses[i] + termSums[i]);
        Tensor prediction = output.detach();
        Tensor target = batch.targets.getFirst().detach();
        double[] weights = batch.weights == null
                ? new double[] {1}
                : batch.weights.detach().toDoubleArray();
        boolean alike = Targets.fits(target, prediction.shape());
        if (kind != Kind.CLASSES && alike) {
            addValues(prediction.toDoubleArray(), target.toDoubleArray(), weights);
        } else if (kind == Kind.CLASSES && prediction.ndim() > 1) {
            Tensor labels = alike ? target.reshape(prediction.shape()).argmax(-1) : target;
            if (labels.size() * prediction.size(-1) == prediction.size()) {
                addClasses(
                        prediction,
                        labels.toDoubleArray(),
                        weights,
                        loss instanceof CrossEntropy entropy ? entropy.ignored : Double.NaN);
            }
        }
    }

    private void addValues(double[] values, double[] targets, double[] weights) {
        int each = values.length / weights.length;
        for (int i = 0; i < values.length; i++) {
            double share = weights[i / each];
            weight += share;
            if (kind == Kind.VALUES) {
                sum += share * (values[i] - targets[i]) * (values[i] - targets[i]);
            } else {
                double logit = probabilities ? Math.log(values[i] / (1 - values[i])) : values[i];
                sum += (logit > 0) == (targets[i] > 0.5) ? share : 0;
                rank(logit, targets[i] > 0.5, share);
            }
        }
    }

    private void addClasses(Tensor prediction, double[] labels, double[] weights, double ignored) {
        double[] chosen = prediction.argmax(-1).toDoubleArray();
        double[] pairs = prediction.size(-1) == 2 ? prediction.toDoubleArray() : null;
        int each = labels.length / weights.length;
        for (int i = 0; i < labels.length; i++) {
            double share = labels[i] == ignored ? 0 : weights[i / each];
            weight += share;
            sum += chosen[i] == labels[i] ? share : 0;
            if (pairs != null) {
                rank(
                        probabilities ? Math.log(pairs[2 * i + 1] / pairs[2 * i]) : pairs[2 * i + 1] - pairs[2 * i],
                        labels[i] == 1,
                        share);
            }
        }
    }

    private void rank(double logit, boolean positive, double share) {
        if (bins.length == 0) {
            bins = new double[2 * BINS];
        }
        double bounded = Math.signum(logit) * (1 - 1 / (1 + Math.abs(logit)));
        bins[2 * Math.min((int) ((bounded + 1) * BINS / 2), BINS - 1) + (positive ? 1 : 0)] += share;
    }

    /** @param total adds up an array over all ranks */
    Map<String, Double> report(int outputs, UnaryOperator<double[]> total) {
        double[] own = Arrays.copyOf(losses, 2 * outputs + 3);
        System.arraycopy(new double[] {weight, sum, bins.length}, 0, own, 2 * outputs, 3);
        double[] all = total.apply(own);
        double[] terms = Arrays.copyOf(all, 2 * outputs);
        Map<String, Double> report = new LinkedHashMap<>();
        report.put("loss", Arrays.stream(terms).allMatch(value -> value == 0) ? Double.NaN : LossTerm.loss(terms));
        if (all[terms.length] > 0) {
            double mean = all[terms.length + 1] / all[terms.length];
            report.put(kind == Kind.VALUES ? "rmse" : "accuracy", kind == Kind.VALUES ? Math.sqrt(mean) : mean);
        }
        if (all[terms.length + 2] > 0) {
            report.put("auc", auc(total.apply(Arrays.copyOf(bins, 2 * BINS))));
        }
        return Collections.unmodifiableMap(report);
    }

    /** The chance that a positive scores above a negative. It is NaN unless there are both. */
    private static double auc(double[] bins) {
        double negatives = 0;
        double positives = 0;
        double pairs = 0;
        for (int i = 0; i < bins.length; i += 2) {
            pairs += bins[i + 1] * (negatives + bins[i] / 2);
            negatives += bins[i];
            positives += bins[i + 1];
        }
        return pairs / (negatives * positives);
    }
}
