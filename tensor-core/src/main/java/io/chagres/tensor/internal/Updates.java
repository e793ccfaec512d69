package io.chagres.tensor.internal;

import io.chagres.tensor.DType;
import java.lang.foreign.MemorySegment;

/**
 * Optimizer steps on float32 in one pass over memory, with the bits of {@code Optimizer}'s expressions. All segments of a
 * call have one size.
 */
public final class Updates {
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
            RowLoops loops = Loops.rows(DType.FLOAT32);
            long size = weights.byteSize() / Float.BYTES;
            for (long at = 0; at < size; at += HeapTiles.LONGEST) {
                int count = (int) Math.min(HeapTiles.LONGEST, size - at);
                Span slope = new Span(gradient, at, 0);
                Span mean = new Span(means, at, 0);
                Span square = new Span(squares, at, 0);
                loops.moveMean(1, count, mean, slope, meanShare);
                loops.moveMeanSquare(1, count, square, slope, squaresShare);
                loops.adamStep(1, count, new Span(weights, at, 0), mean, square, rate, epsilon, kept);
            }
        }
    }

    public record Momentum(float momentum, float rate) {
        public void apply(MemorySegment weights, MemorySegment gradient, MemorySegment velocities) {
            RowLoops loops = Loops.rows(DType.FLOAT32);
            long size = weights.byteSize() / Float.BYTES;
            for (long at = 0; at < size; at += HeapTiles.LONGEST) {
                loops.momentumStep(
                        1,
                        (int) Math.min(HeapTiles.LONGEST, size - at),
                        new Span(weights, at, 0),
                        new Span(velocities, at, 0),
                        new Span(gradient, at, 0),
                        momentum,
                        rate);
            }
        }
    }
}
