package io.chagres.tensor.internal.sparse;

import java.util.ArrayList;
import java.util.List;

/**
 * A run of {@link IdleStep}s, of which any last part can be applied at the cost of one. For one thread.
 *
 * <p>All of a step is linear but AdamW's quotient. Over several steps, the quotients add up to {@code m * sum(c[j] / (sqrt(v)
 * + d[j]))}, where {@code c} and {@code d} are the same for all weights, and each {@code d[j]} is near the epsilon. That sum is
 * taken to the second order around the mean of {@code d}. The backlog is full once {@code d} has grown by a quarter, which keeps
 * the error near 1e-4 of the move where the gradients are as small as the epsilon, and below float32's precision where they are
 * ten times that.
 */
final class Backlog {
    private static final int LONGEST = 512;
    private static final double MOST_GROWTH = 1.25;

    /** For each step, it and all after it together. */
    private final List<Tail> tails = new ArrayList<>();

    private double firstEpsilon;
    private boolean full;

    int size() {
        return tails.size();
    }

    /** Whether all weights must catch up, and the backlog be cleared, before the next step is added. */
    boolean isFull() {
        return full;
    }

    void clear() {
        tails.clear();
        full = false;
    }

    void add(IdleStep step) {
        if (tails.isEmpty()) {
            firstEpsilon = step.epsilon() / Math.sqrt(step.squaresKept());
        }
        tails.add(new Tail());
        for (Tail tail : tails) {
            tail.add(step);
        }
        full = tails.size() == LONGEST
                || step.epsilon() / Math.sqrt(tails.getFirst().squaresKept) > MOST_GROWTH * firstEpsilon;
    }

    /** Applies the steps from that one on to some weights, their momenta and their squares. */
    void apply(int first, float[] weights, float[] momenta, float[] squares) {
        if (first < tails.size()) {
            tails.get(first).apply(weights, momenta, squares);
        }
    }

    private static final class Tail {
        private double weightKept = 1;
        private double momentumToWeight;
        private double momentumKept = 1;
        private double weightToMomentum;
        private double squaresKept = 1;

        /** The sums of {@code c}, {@code c * d} and {@code c * d * d}. */
        private double total;

        private double firstMoment;
        private double secondMoment;

        void add(IdleStep step) {
            double kept = step.weightKept() * weightKept + step.momentumToWeight() * weightToMomentum;
            double gained = step.weightKept() * momentumToWeight + step.momentumToWeight() * momentumKept;
            momentumKept = step.momentumKept() * momentumKept + step.weightToMomentum() * momentumToWeight;
            weightToMomentum = step.momentumKept() * weightToMomentum + step.weightToMomentum() * weightKept;
            weightKept = kept;
            momentumToWeight = gained;
            squaresKept *= step.squaresKept();
            double root = Math.sqrt(squaresKept);
            double c = step.rate() * momentumKept / root;
            double d = step.epsilon() / root;
            total = step.weightKept() * total + c;
            firstMoment = step.weightKept() * firstMoment + c * d;
            secondMoment = step.weightKept() * secondMoment + c * d * d;
        }

        void apply(float[] weights, float[] momenta, float[] squares) {
            if (total == 0) {
                mix(weights, momenta, (float) weightKept, (float) momentumToWeight);
            } else {
                double mean = firstMoment / total;
                double spread = Math.sqrt(Math.max(0, secondMoment / total - mean * mean));
                drift(weights, momenta, squares, (float) total, (float) mean, (float) spread);
                scale(momenta, (float) momentumKept);
            }
            scale(squares, (float) squaresKept);
        }

        private void mix(float[] weights, float[] momenta, float kept, float gained) {
            float stays = (float) momentumKept;
            float pulled = (float) weightToMomentum;
            for (int i = 0; i < weights.length; i++) {
                float weight = weights[i];
                weights[i] = kept * weight + gained * momenta[i];
                momenta[i] = stays * momenta[i] + pulled * weight;
            }
        }

        private void drift(float[] weights, float[] momenta, float[] squares, float rate, float mean, float spread) {
            float kept = (float) weightKept;
            for (int i = 0; i < weights.length; i++) {
                float inverse = 1 / ((float) Math.sqrt(squares[i]) + mean);
                float relative = spread * inverse;
                weights[i] = kept * weights[i] - rate * (momenta[i] * inverse) * (1 + relative * relative);
            }
        }

        private static void scale(float[] values, float factor) {
            for (int i = 0; i < values.length; i++) {
                values[i] *= factor;
            }
        }
    }
}
