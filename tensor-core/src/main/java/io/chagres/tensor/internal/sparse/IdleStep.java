package io.chagres.tensor.internal.sparse;

/**
 * What one update does to a weight whose gradient is 0. With {@code w} for the weight, {@code m} for its momentum and
 * {@code v} for the mean of its squared gradients, the new values are:
 *
 * <pre>
 * m' = momentumKept * m + weightToMomentum * w
 * v' = squaresKept * v
 * w' = weightKept * w + momentumToWeight * m - rate * m' / (sqrt(v') + epsilon)
 * </pre>
 *
 * <p>AdamW has no terms between {@code w} and {@code m} but the last, and SGD has a {@code rate} of 0.
 */
public record IdleStep(
        double weightKept,
        double momentumToWeight,
        double momentumKept,
        double weightToMomentum,
        double squaresKept,
        double rate,
        double epsilon) {}
