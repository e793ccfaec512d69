package io.chagres.tensor.internal.layers;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Composite;
import io.chagres.tensor.internal.core.Node;
import io.chagres.tensor.internal.core.SavedTensor;

/**
 * The cross entropy of logits and class labels as one operation, whose gradient is the softmax less 1 at each label. It is for
 * small batches, where the separate operations would cost more to start than to run.
 */
public final class SoftmaxLoss implements Node.Derivative {
    private static final int MOST_LOGITS = 1 << 14;

    private final SavedTensor logProbabilities;

    /** For each row, where its label is among all logits. */
    private final int[] positions;

    private SoftmaxLoss(SavedTensor logProbabilities, int[] positions) {
        this.logProbabilities = logProbabilities;
        this.positions = positions;
    }

    public static boolean takes(Tensor logits) {
        return (logits.dtype() == DType.FLOAT32 || logits.dtype() == DType.FLOAT64)
                && logits.size() > 0
                && logits.size() <= MOST_LOGITS;
    }

    /** The loss of each row, in the shape of the labels, which have been checked. */
    public static Tensor of(Tensor logits, Tensor labels) {
        Tensor logs = logits.detach().logSoftmax(-1);
        double[] all = logs.toDoubleArray();
        long[] classes = labels.toLongArray();
        int[] positions = new int[classes.length];
        double[] losses = new double[classes.length];
        for (int row = 0, width = all.length / classes.length; row < classes.length; row++) {
            positions[row] = row * width + (int) classes[row];
            losses[row] = -all[positions[row]];
        }
        Tensor result = Composite.as(Tensor.of(losses, labels.shape()), logs.dtype());
        return logits.requiresGrad()
                ? Node.record(result, logits, new SoftmaxLoss(SavedTensor.of("crossEntropy", logs), positions))
                : result;
    }

    @Override
    public Tensor of(Tensor grad) {
        Tensor logs = logProbabilities.get();
        double[] values = logs.exp().toDoubleArray();
        double[] factors = grad.toDoubleArray();
        for (int row = 0, width = values.length / factors.length; row < factors.length; row++) {
            values[positions[row]] -= 1;
            scale(values, row * width, (row + 1) * width, factors[row]);
        }
        return Composite.as(Tensor.of(values, logs.shape()), logs.dtype());
    }

    private static void scale(double[] values, int from, int to, double factor) {
        for (int i = from; i < to; i++) {
            values[i] *= factor;
        }
    }
}
