package io.chagres.collectives;

import io.chagres.tensor.DType;
import java.lang.foreign.MemorySegment;

/** Reduces ranges of memory, a tile at a time, in the type and the way that were last chosen. */
final class Combiner {
    private final Tile left = new Tile();
    private final Tile right = new Tile();
    private DType type = DType.FLOAT32;
    private Reduction reduction = Reduction.SUM;

    void choose(DType chosenType, Reduction chosenReduction) {
        type = chosenType;
        reduction = chosenReduction;
    }

    /** The bytes of one element. */
    int width() {
        return type.byteSize();
    }

    /** The result may replace either operand. Which operand is which makes no difference to its bits. */
    void combine(MemorySegment a, long aAt, MemorySegment b, long bAt, MemorySegment result, long at, long bytes) {
        int width = width();
        for (long done = 0; done < bytes; done += (long) Tile.LENGTH * width) {
            int count = (int) Math.min(Tile.LENGTH, (bytes - done) / width);
            left.load(type, a, aAt + done, count);
            right.load(type, b, bAt + done, count);
            switch (type) {
                case FLOAT16, BFLOAT16, FLOAT32 -> Loops.combine(reduction, left.floats, right.floats, count);
                case FLOAT64 -> Loops.combine(reduction, left.doubles, right.doubles, count);
                case INT64 -> Loops.combine(reduction, left.longs, right.longs, count);
                case BOOL, UINT8, INT8, INT16, INT32 -> Loops.combine(reduction, left.ints, right.ints, count);
            }
            left.store(type, result, at + done, count);
        }
    }

    /** Takes the last step on a range into which every rank's has been combined. */
    void finish(MemorySegment sum, long at, long bytes, int ranks) {
        int width = width();
        for (long done = 0; reduction == Reduction.MEAN && done < bytes; done += (long) Tile.LENGTH * width) {
            int count = (int) Math.min(Tile.LENGTH, (bytes - done) / width);
            left.load(type, sum, at + done, count);
            if (type == DType.FLOAT64) {
                Loops.divide(left.doubles, ranks, count);
            } else {
                Loops.divide(left.floats, ranks, count);
            }
            left.store(type, sum, at + done, count);
        }
    }
}
