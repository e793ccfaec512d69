package io.chagres.tensor.nn;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.layers.SoftmaxLoss;
import io.chagres.tensor.internal.training.Ids;
import io.chagres.tensor.internal.training.Targets;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * PyTorch's {@code CrossEntropyLoss}. The prediction is a logit for each class, along its last axis, and the target is the
 * class, counted from 0. The loss is the mean over the targets that count, each weighted by its class. Immutable.
 */
public final class CrossEntropy implements Loss {
    private static final long serialVersionUID = 1L;

    /** Empty if all are 1. */
    private final double[] classWeights;

    private final double smoothing;

    /** NaN for none. */
    final double ignored;

    final boolean probabilities;

    /** With equal classes, no smoothing, and no ignored index. */
    public CrossEntropy() {
        this(new double[0], 0, Double.NaN, false);
    }

    private CrossEntropy(double[] classWeights, double smoothing, double ignored, boolean probabilities) {
        Targets.requireWeights("crossEntropy", classWeights, smoothing);
        this.classWeights = classWeights;
        this.smoothing = smoothing;
        this.ignored = ignored;
        this.probabilities = probabilities;
    }

    /** With a weight of 0 or more for each class. */
    public CrossEntropy withClassWeights(double... weights) {
        return new CrossEntropy(weights.clone(), smoothing, ignored, probabilities);
    }

    /** With that share of each target spread evenly over all classes. */
    public CrossEntropy withLabelSmoothing(double share) {
        return new CrossEntropy(classWeights, share, ignored, probabilities);
    }

    /** With the targets of that value left out, as the padding of a sequence is. It need not be a class. */
    public CrossEntropy withIgnoredIndex(int index) {
        return new CrossEntropy(classWeights, smoothing, index, probabilities);
    }

    /**
     * For a network that gives probabilities in place of logits. If it ends in {@link Layers#softmax}, a trainer takes the
     * logits from before that, so that even a class whose probability rounds to 0 is learnt.
     */
    public CrossEntropy fromProbabilities() {
        return new CrossEntropy(classWeights, smoothing, ignored, true);
    }

    /** Its values are scaled so that their mean is the loss. They are zeros if no target counts. */
    @Override
    public Tensor of(Tensor logits, Tensor target) {
        Parts parts = parts(logits, probabilities, target);
        double mean = parts.counts == null ? 0 : parts.counts.mean().item();
        return mean > 0 ? parts.values.divide(mean) : parts.values;
    }

    /** The loss is the sum of the values over the sum of the counts, which are null if all are 1. */
    record Parts(Tensor values, @Nullable Tensor counts) {}

    Parts parts(Tensor logits, boolean normalized, Tensor target) {
        long[] rows = logits.shape();
        if (rows.length == 0 || !Targets.fits(target, Arrays.copyOf(rows, rows.length - 1))) {
            throw new IllegalArgumentException("crossEntropy: logits of " + Arrays.toString(rows)
                    + " need one label for each row, but the labels are " + Arrays.toString(target.shape()));
        }
        long classes = logits.size(-1);
        if (classWeights.length > 0 && classWeights.length != classes) {
            throw new IllegalArgumentException("crossEntropy: there are " + classWeights.length
                    + " class weights for logits of " + Arrays.toString(rows));
        }
        rows[rows.length - 1] = 1;
        Tensor given = target.detach().reshape(rows);
        Tensor counted =
                Double.isNaN(ignored) ? null : given.astype(DType.FLOAT64).notEqual(ignored);
        Tensor labels = Ids.checked(
                "crossEntropy",
                "label",
                counted == null ? given : counted.where(given, Tensor.zeros(given.dtype())),
                classes);
        boolean fused = !normalized && smoothing == 0 && SoftmaxLoss.takes(logits);
        Tensor logs = fused ? logits : normalized ? logits.maximum(1e-30).log() : logits.logSoftmax(-1);
        Tensor values = fused
                ? SoftmaxLoss.of(logits, labels)
                : logs.takeAlongAxis(labels, -1).negative();
        Tensor weights =
                classWeights.length == 0 ? null : Tensor.of(classWeights).astype(logs.dtype());
        Tensor counts = weights == null ? null : weights.take(labels, 0);
        if (counts != null) {
            values = values.multiply(counts);
        }
        if (smoothing > 0) {
            Tensor spread =
                    (weights == null ? logs : logs.multiply(weights)).mean(-1).reshape(rows);
            values = values.multiply(1 - smoothing).subtract(spread.multiply(smoothing));
        }
        if (counted == null) {
            return new Parts(values, counts);
        }
        Tensor zero = Tensor.zeros(logs.dtype());
        return new Parts(counted.where(values, zero), counted.where(counts == null ? zero.add(1) : counts, zero));
    }
}
