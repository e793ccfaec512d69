package io.chagres.tensor.nn;

import io.chagres.tensor.DType;
import io.chagres.tensor.Expression;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.loops.HeapTiles;
import io.chagres.tensor.internal.loops.OptimizerSteps;
import io.chagres.tensor.internal.loops.Scratch;
import io.chagres.tensor.internal.parallel.Primitives;
import io.chagres.tensor.internal.sparse.IdleStep;
import java.io.Serializable;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A rule for changing weights, with PyTorch's formulas and defaults. Immutable: a {@link Trainer} holds the state. */
public final class Optimizer implements Serializable {
    private static final long serialVersionUID = 1L;
    private static final double EPSILON = 1e-8;

    /** Below this, the squares fade so fast that idle steps could be postponed only a few at a time. */
    private static final double LEAST_POSTPONING_BETA2 = 0.9;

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
        return adam ? List.of("mean", "squares") : momentum > 0 ? List.of("velocity") : List.of();
    }

    /**
     * Weights that have all had that many updates.
     *
     * @param state in the order of {@link #stateNames}
     */
    record Part(Tensor weights, Tensor gradient, List<Tensor> state, long updates) {}

    boolean decays() {
        return decay > 0;
    }

    /** Whether it pays to postpone its steps for weights whose gradient is 0. */
    boolean canPostpone() {
        return !adam || beta2 >= LEAST_POSTPONING_BETA2;
    }

    /** What it does at that step to such a weight, which has had {@code updates} before. */
    IdleStep idleStep(long step, long updates) {
        double now = rate * schedule.factor(step);
        return adam
                ? adamStep(now, updates)
                : new IdleStep(1 - now * decay, -now * momentum, momentum, momentum > 0 ? decay : 0, 1, 0, 0);
    }

    private IdleStep adamStep(double now, long updates) {
        double root = Math.sqrt(1 - StrictMath.pow(beta2, updates + 1.0));
        double corrected = now * root / (1 - StrictMath.pow(momentum, updates + 1.0));
        return new IdleStep(1 - now * decay, 0, momentum, 0, beta2, corrected, EPSILON * root);
    }

    /** Whether a gradient with that largest magnitude keeps the state finite. */
    boolean takes(double largest, DType dtype) {
        return !adam || Math.min(largest, mostNorm) < (dtype == DType.FLOAT32 ? 0x1p64 : 0x1p512);
    }

    /** Measures the gradient, and returns the writes that clip it. */
    private Runnable clipping(List<Tensor> gradient, double largest) {
        if (Double.isInfinite(mostNorm)) {
            return () -> {};
        }
        double norm = norm(gradient, Tensor::square);
        if (Double.isInfinite(norm)) { // The squares overflowed, and a scale of 0 would drop the step.
            double scaledNorm =
                    norm(gradient, part -> part.lazy().divide(largest).square().evaluate());
            double factor = Math.min(largest, mostNorm / scaledNorm);
            return () -> gradient.forEach(
                    part -> part.lazy().divide(largest).multiply(factor).into(part));
        }
        return mostNorm < norm + 1e-6
                ? () -> gradient.forEach(part -> part.multiplyInPlace(mostNorm / (norm + 1e-6)))
                : () -> {};
    }

    private static double norm(List<Tensor> gradient, UnaryOperator<Tensor> square) {
        return Math.sqrt(gradient.stream()
                .mapToDouble(part -> square.apply(part).sum().item())
                .reduce(0, Double::sum));
    }

    /**
     * Clips the gradient, whose largest magnitude is given, and applies it. If it throws, it has written nothing.
     *
     * @param gradient all of it, which the parts have views of
     */
    void update(List<Part> parts, List<Tensor> gradient, double largest, long step) {
        double now = rate * schedule.factor(step);
        require(now >= 0 && Double.isFinite(now), "the scheduled learning rate", now, "0 or more");
        long size = 0;
        for (Tensor part : gradient) {
            size += part.size();
        }
        Runnable clip = clipping(gradient, largest);
        Scratch.ahead(size, () -> {
            clip.run();
            for (Part part : parts) {
                update(part, now, part.weights.dtype() == DType.FLOAT32);
            }
        });
    }

    /** Runs a fused loop over the same piece of each tensor, on several threads if they are large. */
    private static void inPieces(List<Tensor> tensors, OptimizerSteps.Step step) {
        for (Tensor tensor : tensors) {
            MemorySegment _ = tensor.segment(); // A backward pass that needs the old values then notices the writes.
        }
        long size = tensors.getFirst().size();
        Primitives.parallel(
                Math.ceilDiv(size, HeapTiles.LONGEST), size * tensors.size(), 0, tensors, (piece, spans, _) -> {
                    long start = (long) piece * HeapTiles.LONGEST;
                    step.apply(spans, start, (int) Math.min(HeapTiles.LONGEST, size - start));
                });
    }

    /** At the learning rate {@code now}. The fused loops are for float32, and a few times as fast as the expressions. */
    void update(Part part, double now, boolean fused) {
        Tensor weights = part.weights;
        Tensor gradient = part.gradient;
        if (!adam) {
            descend(weights, gradient, part.state.isEmpty() ? null : part.state.getFirst(), now, fused);
            return;
        }
        Tensor mean = part.state.getFirst();
        Tensor squares = part.state.getLast();
        IdleStep factors = adamStep(now, part.updates);
        double corrected = factors.rate();
        double kept = factors.weightKept();
        if (fused) {
            OptimizerSteps.Adam step = new OptimizerSteps.Adam(
                    (float) (1 - momentum), (float) (1 - beta2), (float) corrected, (float) factors.epsilon(), (float)
                            kept);
            inPieces(List.of(weights, gradient, mean, squares), step);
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
                mean.lazy().multiply(corrected).divide(squares.lazy().sqrt().add(factors.epsilon()));
        weights.lazy().multiply(kept).subtract(change).into(weights);
    }

    private void descend(Tensor weights, Tensor gradient, @Nullable Tensor velocity, double now, boolean fused) {
        if (fused && velocity != null && decay == 0) {
            OptimizerSteps.Momentum step = new OptimizerSteps.Momentum((float) momentum, (float) now);
            inPieces(List.of(weights, gradient, velocity), step);
            return;
        }
        Expression grad =
                decay == 0 ? gradient.lazy() : weights.lazy().multiply(decay).add(gradient);
        if (velocity != null) {
            grad = velocity.lazy().multiply(momentum).add(grad).into(velocity).lazy();
        }
        weights.subtractInPlace(grad.multiply(now));
    }
}
