package io.chagres.tensor.nn;

import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.training.Targets;

/** PyTorch's {@code BCEWithLogitsLoss}. The prediction is a logit, and the target is from 0 to 1. Immutable. */
public final class BinaryCrossEntropy implements Loss {
    private static final long serialVersionUID = 1L;

    /** As near to 0 and 1 as a float32 probability is taken to be. */
    private static final double LEAST_CHANCE = 1e-7;

    private final double negativeWeight;
    private final double positiveWeight;
    private final double smoothing;
    final boolean probabilities;

    BinaryCrossEntropy(double negativeWeight, double positiveWeight, double smoothing, boolean probabilities) {
        Targets.requireWeights("binaryCrossEntropy", new double[] {negativeWeight, positiveWeight}, smoothing);
        this.negativeWeight = negativeWeight;
        this.positiveWeight = positiveWeight;
        this.smoothing = smoothing;
        this.probabilities = probabilities;
    }

    /**
     * For a network that gives probabilities in place of logits. If it ends in {@link Layers#sigmoid}, a trainer takes the
     * logits from before that, so that even a prediction which rounds to 0 or 1 learns.
     */
    public BinaryCrossEntropy fromProbabilities() {
        return new BinaryCrossEntropy(negativeWeight, positiveWeight, smoothing, true);
    }

    @Override
    public Tensor of(Tensor prediction, Tensor target) {
        if (!probabilities) {
            return ofLogits(prediction, target);
        }
        Tensor chance = prediction.clip(LEAST_CHANCE, 1 - LEAST_CHANCE);
        return ofLogits(chance.log().subtract(chance.negative().log1p()), target);
    }

    Tensor ofLogits(Tensor logits, Tensor given) {
        Tensor target = Targets.alike("binaryCrossEntropy", logits, given);
        Tensor values = target.detach();
        if (values.size() > 0 && !(values.min().item() >= 0 && values.max().item() <= 1)) {
            throw new IllegalArgumentException("binaryCrossEntropy: the labels go from "
                    + values.min().item() + " to " + values.max().item() + ", but must be from 0 to 1");
        }
        // Both terms are positive, so nothing cancels when a confident prediction is right.
        Tensor scores = logits.dtype() == target.dtype() ? logits : logits.astype(target.dtype());
        Tensor zero = Tensor.zeros(target.dtype());
        Tensor chance = target.multiply(1 - smoothing).add(smoothing / 2);
        Tensor ifFalse =
                scores.logaddexp(zero).multiply(chance.negative().add(1).multiply(negativeWeight));
        return ifFalse.add(scores.negative().logaddexp(zero).multiply(chance.multiply(positiveWeight)));
    }
}
