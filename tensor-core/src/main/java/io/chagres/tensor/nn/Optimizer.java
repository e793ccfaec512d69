package io.chagres.tensor.nn;

import io.chagres.ffi.blas.ThreadSetting;
import io.chagres.tensor.DType;
import io.chagres.tensor.Expression;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.Scratch;
import io.chagres.tensor.internal.Updates;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A rule for changing weights, with PyTorch's formulas and defaults. Immutable: a {@link Trainer} holds the state. */
public final class Optimizer implements Serializable {
    private static final long serialVersionUID = 1L;
    private static final double EPSILON = 1e-8;
    private static final String MEAN = "mean";
    private static final String SQUARES = "squares";
    private static final String VELOCITY = "velocity";

    private final boolean adam;
    private final double rate;
    private final double momentum;
    private final double beta2;
    private final double decay;
    private final double mostNorm;
    private final Schedule schedule;

    private Optimizer(
            boolean adam,
            double rate,
            double momentum,
            double beta2,
            double decay,
            double mostNorm,
            Schedule schedule) {
        require(rate > 0 && Double.isFinite(rate), "the learning rate", rate, "above 0");
        require(momentum >= 0 && momentum < 1, adam ? "beta1" : "the momentum", momentum, "from 0 to below 1");
        require(beta2 >= 0 && beta2 < 1, "beta2", beta2, "from 0 to below 1");
        require(decay >= 0 && Double.isFinite(decay), "the weight decay", decay, "0 or more");
        require(mostNorm > 0, "the norm to clip at", mostNorm, "above 0");
        this.adam = adam;
        this.rate = rate;
        this.momentum = momentum;
        this.beta2 = beta2;
        this.decay = decay;
        this.mostNorm = mostNorm;
        this.schedule = schedule;
    }

    private static void require(boolean holds, String name, double value, String expected) {
        if (!holds) {
            throw new IllegalArgumentException("Optimizer: " + name + " is " + value + ", but must be " + expected);
        }
    }

    /** With no weight decay. A momentum of 0 gives plain gradient descent. */
    public static Optimizer sgd(double learningRate, double momentum) {
        return new Optimizer(false, learningRate, momentum, 0, 0, Double.POSITIVE_INFINITY, Schedule.constant());
    }

    /** With betas of 0.9 and 0.999. */
    public static Optimizer adamW(double learningRate) {
        return adamW(learningRate, 0.9, 0.999);
    }

    /** With a weight decay of 0.01 and an epsilon of 1e-8. */
    public static Optimizer adamW(double learningRate, double beta1, double beta2) {
        return new Optimizer(true, learningRate, beta1, beta2, 0.01, Double.POSITIVE_INFINITY, Schedule.constant());
    }

    /** SGD adds it to the gradient; AdamW shrinks the weights by it. */
    public Optimizer withWeightDecay(double weightDecay) {
        return new Optimizer(adam, rate, momentum, beta2, weightDecay, mostNorm, schedule);
    }

    /** Scales a gradient down whose Euclidean norm, over all weights, is larger. */
    public Optimizer withClipping(double norm) {
        return new Optimizer(adam, rate, momentum, beta2, decay, norm, schedule);
    }

    /** The same rule, with its learning rate multiplied by the schedule's factor at each step. */
    public Optimizer withSchedule(Schedule factors) {
        return new Optimizer(adam, rate, momentum, beta2, decay, mostNorm, factors);
    }

    /** The names of the tensors that it carries from step to step. Checkpoints hold them. */
    List<String> stateNames() {
        return adam ? List.of(MEAN, SQUARES) : momentum > 0 ? List.of(VELOCITY) : List.of();
    }

    /** Adjacent weights that have all had that many updates. */
    record Range(long start, long end, long updates) {
        Tensor of(Tensor flat) {
            return flat.narrow(0, start, end - start);
        }
    }

    /** Whether a gradient with that largest magnitude keeps the state finite. */
    boolean takes(double largest, DType dtype) {
        return !adam || Math.min(largest, mostNorm) < (dtype == DType.FLOAT32 ? 0x1p64 : 0x1p512);
    }

    /** Measures the gradient, and returns the writes that clip it. */
    private Runnable clipping(Tensor gradient, double largest) {
        if (Double.isInfinite(mostNorm)) {
            return () -> {};
        }
        double norm = Math.sqrt(gradient.square().sum().item());
        if (Double.isInfinite(norm)) { // The squares overflowed, and a scale of 0 would drop the step.
            Expression scaled = gradient.lazy().divide(largest);
            double scaledNorm = Math.sqrt(scaled.square().evaluate().sum().item());
            return () ->
                    scaled.multiply(Math.min(largest, mostNorm / scaledNorm)).into(gradient);
        }
        return mostNorm < norm + 1e-6 ? () -> gradient.multiplyInPlace(mostNorm / (norm + 1e-6)) : () -> {};
    }

    /** Clips the gradient, whose largest magnitude is given, and applies it. If it throws, it has written nothing. */
    void update(
            Tensor weights, Tensor gradient, double largest, Map<String, Tensor> state, long step, List<Range> ranges) {
        double now = rate * schedule.factor(step);
        require(now >= 0 && Double.isFinite(now), "the scheduled learning rate", now, "0 or more");
        // The fused loops are a few times as fast as the expressions, but use one thread.
        boolean fused =
                weights.dtype() == DType.FLOAT32 && (weights.size() < 1 << 20 || ThreadSetting.forCaller() <= 4);
        Runnable clip = clipping(gradient, largest);
        Scratch.ahead(weights.size(), () -> {
            clip.run();
            for (Range range : ranges) {
                Map<String, Tensor> own = new HashMap<>();
                state.forEach((name, flat) -> own.put(name, range.of(flat)));
                update(range.of(weights), range.of(gradient), own, now, range.updates(), fused);
            }
        });
    }

    /** At the learning rate {@code now}, for weights that have had {@code updates} before. */
    void update(Tensor weights, Tensor gradient, Map<String, Tensor> state, double now, long updates, boolean fused) {
        Tensor mean = state.get(MEAN);
        Tensor squares = state.get(SQUARES);
        if (mean == null || squares == null) {
            descend(weights, gradient, state.get(VELOCITY), now, fused);
            return;
        }
        double root = Math.sqrt(1 - StrictMath.pow(beta2, updates + 1.0));
        double corrected = now * root / (1 - StrictMath.pow(momentum, updates + 1.0));
        double kept = 1 - now * decay;
        if (fused) {
            new Updates.Adam(
                            (float) (1 - momentum),
                            (float) (1 - beta2),
                            (float) corrected,
                            (float) (EPSILON * root),
                            (float) kept)
                    .apply(weights.segment(), gradient.segment(), mean.segment(), squares.segment());
            return;
        }
        gradient.lazy().subtract(mean).multiply(1 - momentum).add(mean).into(mean);
        gradient.lazy()
                .square()
                .subtract(squares)
                .multiply(1 - beta2)
                .add(squares)
                .into(squares);
        Expression change =
                mean.lazy().multiply(corrected).divide(squares.lazy().sqrt().add(EPSILON * root));
        weights.lazy().multiply(kept).subtract(change).into(weights);
    }

    private void descend(Tensor weights, Tensor gradient, @Nullable Tensor velocity, double now, boolean fused) {
        if (fused && velocity != null && decay == 0) {
            new Updates.Momentum((float) momentum, (float) now)
                    .apply(weights.segment(), gradient.segment(), velocity.segment());
            return;
        }
        Expression slope =
                decay == 0 ? gradient.lazy() : weights.lazy().multiply(decay).add(gradient);
        if (velocity != null) {
            slope = velocity.lazy().multiply(momentum).add(slope).into(velocity).lazy();
        }
        weights.subtractInPlace(slope.multiply(now));
    }
}
