package io.chagres.tensor.nn;

import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Composite;
import io.chagres.tensor.internal.layers.BatchStatistics;
import java.util.List;

/**
 * PyTorch's {@code BatchNorm1d} and {@code BatchNorm2d}, for any input whose second axis is the channels. {@link
 * Layers#batchNorm} makes one.
 *
 * <p>In training it uses the statistics of the batch, over all of the trainer's {@link Peers}. It uses its running
 * statistics, and leaves them as they are, in a prediction, when it is frozen, and for a batch with one value in each channel.
 *
 * @param momentum the share of a batch in the running statistics
 */
public record BatchNorm(int channels, double epsilon, double momentum) implements Layer {
    private static final String MEAN = "running_mean";
    private static final String VARIANCE = "running_var";
    private static final String BATCHES = "num_batches_tracked";

    /** The momentum is from 0 to 1. */
    public BatchNorm {
        Inputs.requirePositive("batchNorm", channels);
        Inputs.requireEpsilon("batchNorm", epsilon);
        if (!(momentum >= 0 && momentum <= 1)) {
            throw new IllegalArgumentException("batchNorm: its momentum is " + momentum + ", but must be from 0 to 1");
        }
    }

    /** With that added to the variance, in place of 1e-5. */
    public BatchNorm withEpsilon(double value) {
        return new BatchNorm(channels, value, momentum);
    }

    /** With that momentum in place of 0.1. */
    public BatchNorm withMomentum(double share) {
        return new BatchNorm(channels, epsilon, share);
    }

    @Override
    public List<Weight> weights() {
        return List.of(
                Weight.filled("weight", 1, channels),
                Weight.filled("bias", 0, channels),
                Weight.filled(MEAN, 0, channels).asState(),
                Weight.filled(VARIANCE, 1, channels).asState(),
                Weight.counter(BATCHES));
    }

    @Override
    public Tensor forward(Forward pass, Tensor input) {
        if (input.ndim() < 2 || input.size(1) != channels) {
            throw Inputs.wrongShape(pass, this, "[rows, " + channels + ", ...]", input);
        }
        Tensor weight = pass.weight(this, "weight");
        Tensor values = Composite.as(input.moveaxis(1, -1), weight.dtype()).contiguous();
        return statistics(pass, values)
                .normalize(values, weight, pass.weight(this, "bias"), epsilon)
                .moveaxis(-1, 1);
    }

    private BatchStatistics statistics(Forward pass, Tensor values) {
        if (pass.isTraining() && !pass.isFrozen(this, MEAN)) {
            BatchStatistics batch = BatchStatistics.of(values, pass::total);
            if (batch.count() > 1) {
                track(pass, MEAN, batch.mean());
                track(pass, VARIANCE, batch.variance().multiply(batch.count() / (batch.count() - 1)));
                pass.update(this, BATCHES, pass.weight(this, BATCHES).add(1));
                return batch;
            }
        }
        return BatchStatistics.fixed(pass.weight(this, MEAN), pass.weight(this, VARIANCE));
    }

    private void track(Forward pass, String name, Tensor latest) {
        pass.update(
                this,
                name,
                latest.multiply(momentum).add(pass.weight(this, name).multiply(1 - momentum)));
    }
}
