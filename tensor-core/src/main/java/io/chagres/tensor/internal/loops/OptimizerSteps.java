package io.chagres.tensor.internal.loops;

import io.chagres.tensor.DType;

/** Optimizer steps on float32 in one pass over memory, with the bits of {@code Optimizer}'s expressions. */
public final class OptimizerSteps {
    private OptimizerSteps() {}

    public interface Step {
        /**
         * Updates that many weights, from the one at {@code start} on.
         *
         * @param spans the weights, their gradient, and then the optimizer's state
         */
        void apply(Span[] spans, long start, int count);
    }

    /**
     * One step of AdamW.
     *
     * @param meanShare the gradient's share in the new mean
     * @param squaresShare its square's share in the new squares
     * @param kept what the weight decay leaves of a weight
     */
    public record Adam(float meanShare, float squaresShare, float rate, float epsilon, float kept) implements Step {
        @Override
        public void apply(Span[] spans, long start, int count) {
            RowLoops loops = Loops.rows(DType.FLOAT32);
            Span gradient = spans[1].skip(start);
            Span mean = spans[2].skip(start);
            Span square = spans[3].skip(start);
            loops.moveMean(1, count, mean, gradient, meanShare);
            loops.moveMeanSquare(1, count, square, gradient, squaresShare);
            loops.adamStep(1, count, spans[0].skip(start), mean, square, rate, epsilon, kept);
        }
    }

    /** One step of gradient descent with momentum. */
    public record Momentum(float momentum, float rate) implements Step {
        @Override
        public void apply(Span[] spans, long start, int count) {
            Loops.rows(DType.FLOAT32)
                    .momentumStep(
                            1, count, spans[0].skip(start), spans[2].skip(start), spans[1].skip(start), momentum, rate);
        }
    }
}
