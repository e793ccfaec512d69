package io.chagres.tensor.internal;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static jdk.incubator.vector.VectorOperators.ADD;
import static jdk.incubator.vector.VectorOperators.DIV;
import static jdk.incubator.vector.VectorOperators.MUL;
import static jdk.incubator.vector.VectorOperators.SQRT;
import static jdk.incubator.vector.VectorOperators.SUB;

import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorSpecies;

/**
 * Optimizer steps on float32 in one pass over memory, with the bits of {@code Optimizer}'s expressions. Load this class only
 * if {@link Loops#areVectorized}. All segments of a call have one size. The loops are kept short: one long
 * one can run with boxed vectors, 100 times slower, for many seconds.
 */
public final class Updates {
    private static final VectorSpecies<Float> SPECIES =
            FloatVector.SPECIES_PREFERRED.vectorBitSize() >= 256 ? FloatVector.SPECIES_256 : FloatVector.SPECIES_128;
    private static final int STEP = SPECIES.vectorByteSize();
    private static final ByteOrder ORDER = ByteOrder.nativeOrder();

    /** The bytes of one call of a loop. Many short calls get it compiled sooner than one long one. */
    private static final int RUN = 1024;

    private Updates() {}

    /**
     * One step of AdamW.
     *
     * @param meanShare the gradient's share in the new mean
     * @param squaresShare its square's share in the new squares
     * @param kept what the weight decay leaves of a weight
     */
    public record Adam(float meanShare, float squaresShare, float rate, float epsilon, float kept) {
        public void apply(MemorySegment weights, MemorySegment gradient, MemorySegment means, MemorySegment squares) {
            long end = weights.byteSize() & -STEP;
            for (long at = 0; at < end; at += RUN) {
                long to = Math.min(at + RUN, end);
                moveMeans(means, gradient, at, to);
                moveSquares(squares, gradient, at, to);
                moveWeights(weights, means, squares, at, to);
            }
            for (long at = end; at < weights.byteSize(); at += Float.BYTES) {
                float slope = gradient.get(JAVA_FLOAT, at);
                float mean = means.get(JAVA_FLOAT, at);
                float square = squares.get(JAVA_FLOAT, at);
                mean += (slope - mean) * meanShare;
                square += (slope * slope - square) * squaresShare;
                means.set(JAVA_FLOAT, at, mean);
                squares.set(JAVA_FLOAT, at, square);
                float change = mean * rate / ((float) Math.sqrt(square) + epsilon);
                weights.set(JAVA_FLOAT, at, weights.get(JAVA_FLOAT, at) * kept - change);
            }
        }

        private void moveMeans(MemorySegment means, MemorySegment gradient, long from, long to) {
            FloatVector share = FloatVector.broadcast(SPECIES, meanShare);
            for (long at = from; at < to; at += STEP) {
                FloatVector mean = FloatVector.fromMemorySegment(SPECIES, means, at, ORDER);
                FloatVector slope = FloatVector.fromMemorySegment(SPECIES, gradient, at, ORDER);
                slope.lanewise(SUB, mean)
                        .lanewise(MUL, share)
                        .lanewise(ADD, mean)
                        .intoMemorySegment(means, at, ORDER);
            }
        }

        private void moveSquares(MemorySegment squares, MemorySegment gradient, long from, long to) {
            FloatVector share = FloatVector.broadcast(SPECIES, squaresShare);
            for (long at = from; at < to; at += STEP) {
                FloatVector square = FloatVector.fromMemorySegment(SPECIES, squares, at, ORDER);
                FloatVector slope = FloatVector.fromMemorySegment(SPECIES, gradient, at, ORDER);
                slope.lanewise(MUL, slope)
                        .lanewise(SUB, square)
                        .lanewise(MUL, share)
                        .lanewise(ADD, square)
                        .intoMemorySegment(squares, at, ORDER);
            }
        }

        private void moveWeights(
                MemorySegment weights, MemorySegment means, MemorySegment squares, long from, long to) {
            FloatVector rates = FloatVector.broadcast(SPECIES, rate);
            FloatVector epsilons = FloatVector.broadcast(SPECIES, epsilon);
            FloatVector factors = FloatVector.broadcast(SPECIES, kept);
            for (long at = from; at < to; at += STEP) {
                FloatVector spread = FloatVector.fromMemorySegment(SPECIES, squares, at, ORDER)
                        .lanewise(SQRT)
                        .lanewise(ADD, epsilons);
                FloatVector change = FloatVector.fromMemorySegment(SPECIES, means, at, ORDER)
                        .lanewise(MUL, rates)
                        .lanewise(DIV, spread);
                FloatVector.fromMemorySegment(SPECIES, weights, at, ORDER)
                        .lanewise(MUL, factors)
                        .lanewise(SUB, change)
                        .intoMemorySegment(weights, at, ORDER);
            }
        }
    }

    public record Momentum(float momentum, float rate) {
        public void apply(MemorySegment weights, MemorySegment gradient, MemorySegment velocities) {
            long end = weights.byteSize() & -STEP;
            for (long at = 0; at < end; at += RUN) {
                run(weights, gradient, velocities, at, Math.min(at + RUN, end));
            }
            for (long at = end; at < weights.byteSize(); at += Float.BYTES) {
                float velocity = velocities.get(JAVA_FLOAT, at) * momentum + gradient.get(JAVA_FLOAT, at);
                velocities.set(JAVA_FLOAT, at, velocity);
                weights.set(JAVA_FLOAT, at, weights.get(JAVA_FLOAT, at) - velocity * rate);
            }
        }

        private void run(MemorySegment weights, MemorySegment gradient, MemorySegment velocities, long from, long to) {
            FloatVector momenta = FloatVector.broadcast(SPECIES, momentum);
            FloatVector rates = FloatVector.broadcast(SPECIES, rate);
            for (long at = from; at < to; at += STEP) {
                FloatVector weight = FloatVector.fromMemorySegment(SPECIES, weights, at, ORDER);
                FloatVector velocity = FloatVector.fromMemorySegment(SPECIES, velocities, at, ORDER)
                        .lanewise(MUL, momenta)
                        .lanewise(ADD, FloatVector.fromMemorySegment(SPECIES, gradient, at, ORDER));
                velocity.intoMemorySegment(velocities, at, ORDER);
                weight.lanewise(SUB, velocity.lanewise(MUL, rates)).intoMemorySegment(weights, at, ORDER);
            }
        }
    }
}
