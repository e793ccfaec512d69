package io.chagres.tensor.nn;

import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.training.Targets;
import java.io.Serializable;

/**
 * How wrong a prediction is. Your own is a lambda, such as {@code (p, t) -> p.subtract(t).abs()}. It is serializable
 * only so that Spark can send it; no file holds one, apart from the text of {@link #parse}.
 */
@FunctionalInterface
public interface Loss extends Serializable {
    /**
     * Any tensor whose mean is the loss. If the target's shape differs from the prediction's only by axes of size 1, a
     * trainer hands it over in the prediction's. It hands over any other as it is.
     */
    Tensor of(Tensor prediction, Tensor target);

    /** The square of each error. The target must have the prediction's shape, apart from axes of size 1. */
    static Loss squared() {
        return (prediction, target) -> prediction
                .subtract(Targets.alike("squared", prediction, target))
                .square();
    }

    /** The size of each error. The target must have the prediction's shape, apart from axes of size 1. */
    static Loss absolute() {
        return (prediction, target) -> prediction
                .subtract(Targets.alike("absolute", prediction, target))
                .abs();
    }

    /** Half the square of an error up to {@code delta}, and a straight line from there on. */
    static Loss huber(double delta) {
        if (!(delta > 0 && Double.isFinite(delta))) {
            throw new IllegalArgumentException("huber: delta is " + delta + ", but must be above 0");
        }
        return (prediction, target) -> {
            Tensor size = prediction
                    .subtract(Targets.alike("huber", prediction, target))
                    .abs();
            Tensor near = size.clip(0.0, delta);
            return near.multiply(size.subtract(near.multiply(0.5)));
        };
    }

    /**
     * The prediction is a logit for each class, along its last axis. The target is the class, counted from 0. {@link
     * CrossEntropy} has class weights, label smoothing and an ignored index.
     */
    static Loss crossEntropy() {
        return new CrossEntropy();
    }

    /**
     * A loss from its text, such as {@code e = subtract(prediction, target); loss = square(e)}. The Python package traces
     * functions into this form, which docs/training.md describes.
     *
     * @throws IllegalArgumentException naming the first statement that is wrong
     */
    static Loss parse(String text) {
        return new LossProgram(text);
    }

    /** The prediction is a logit, with no sigmoid applied. The target is from 0 to 1. */
    static Loss binaryCrossEntropy() {
        return binaryCrossEntropy(1, 1, 0);
    }

    /**
     * With the terms of the two classes multiplied by their weights. PyTorch's {@code pos_weight} is the second, with 1 as
     * the first.
     *
     * @param smoothing the share of each target that is moved to 0.5
     */
    static BinaryCrossEntropy binaryCrossEntropy(double negativeWeight, double positiveWeight, double smoothing) {
        return new BinaryCrossEntropy(negativeWeight, positiveWeight, smoothing, false);
    }
}
