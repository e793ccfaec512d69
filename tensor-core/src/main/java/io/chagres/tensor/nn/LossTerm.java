package io.chagres.tensor.nn;

import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Composite;
import io.chagres.tensor.internal.loops.Loops;
import io.chagres.tensor.internal.training.Targets;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The loss of one output on one rank's rows.
 *
 * @param mean one number, with its history
 * @param weight what it counts for beside the terms of other ranks or batches: its rows, or the sum of their weights
 */
record LossTerm(Tensor mean, double weight) {
    static LossTerm of(Forward pass, Loss loss, Tensor prediction, Tensor given, @Nullable Tensor rowWeights) {
        long rows = given.size(0);
        Tensor target = (Targets.fits(given, prediction.shape()) ? given.reshape(prediction.shape()) : given).detach();
        CrossEntropy.Parts parts = rowWeights != null && loss instanceof LossProgram program
                ? new CrossEntropy.Parts(program.beforeMean(prediction, target), null)
                : parts(pass, loss, prediction, target);
        Tensor values = parts.values();
        Tensor counts = parts.counts();
        if (rowWeights == null && counts == null) {
            return new LossTerm(values.mean(), rows);
        }
        if (rowWeights == null && counts != null) {
            return weighted(values.mean(), counts.mean().item(), rows);
        }
        if (values.ndim() == 0 || values.size(0) != rows) {
            throw new IllegalArgumentException(
                    "step: rows can have weights only if the loss gives values for each row, but for " + rows
                            + " rows it gave " + Arrays.toString(values.shape())
                            + ". Leave the mean over the rows to the trainer.");
        }
        Tensor weights = Objects.requireNonNull(rowWeights)
                .detach()
                .reshape(rows, 1)
                .astype(Loops.computeType(Composite.real(values.dtype())));
        Tensor shares = counts == null ? weights : counts.reshape(rows, -1).multiply(weights);
        return weighted(
                values.reshape(rows, -1).multiply(weights).mean(), shares.mean().item(), rows);
    }

    /** A probability that has rounded to 0 or 1 has no gradient, so the cross entropies take its logit if the pass has that. */
    private static CrossEntropy.Parts parts(Forward pass, Loss loss, Tensor prediction, Tensor target) {
        if (loss instanceof CrossEntropy entropy) {
            Tensor logits = entropy.probabilities ? pass.before(Layers.softmax(), prediction) : null;
            return logits == null
                    ? entropy.parts(prediction, entropy.probabilities, target)
                    : entropy.parts(logits, false, target);
        }
        if (loss instanceof BinaryCrossEntropy entropy && entropy.probabilities) {
            Tensor logits = pass.before(Layers.sigmoid(), prediction);
            if (logits != null) {
                return new CrossEntropy.Parts(entropy.ofLogits(logits, target), null);
            }
        }
        return new CrossEntropy.Parts(loss.of(prediction, target), null);
    }

    private static LossTerm weighted(Tensor mean, double meanWeight, long rows) {
        return new LossTerm(meanWeight > 0 ? mean.divide(meanWeight) : mean, meanWeight * rows);
    }

    /** For each term, its loss times its weight, and then its weight. These add up over ranks and over batches. */
    static double[] sums(List<LossTerm> terms) {
        double[] sums = new double[2 * terms.size()];
        for (int i = 0; i < terms.size(); i++) {
            LossTerm term = terms.get(i);
            sums[2 * i] = term.weight > 0 ? term.mean.item() * term.weight : 0;
            sums[2 * i + 1] = term.weight;
        }
        return sums;
    }

    /** The loss of all outputs. One for which nothing counts adds 0. */
    static double loss(double[] sums) {
        double loss = 0;
        for (int i = 0; i < sums.length; i += 2) {
            loss += sums[i + 1] > 0 ? sums[i] / sums[i + 1] : 0;
        }
        return loss;
    }
}
