package io.chagres.tensor;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Reads a block of an operand whose elements are adjacent across the runs, and not along them. It copies the block to the
 * heap in the order of its memory, and gathers each run from there, where it is in the cache. For one thread.
 */
final class Transposer {
    /** The distance between the lines of a block on the heap. It is no power of two, so that they spread over the cache. */
    private static final int PITCH = Blocks.TRANSPOSED_ROWS + 16;

    private static final int LEAST_SIDE = 32;
    private static final long LEAST_SIZE = 1 << 18;

    private final MemorySegment source;
    private final long step;

    // Elements are moved as bits. The arrays of the other width are empty.
    private final int[] ints;
    private final int[] runOfInts;
    private final long[] longs;
    private final long[] runOfLongs;

    private int next;

    private Transposer(MemorySegment source, long step, int columns, boolean wide) {
        this.source = source;
        this.step = step;
        this.ints = new int[wide ? 0 : columns * PITCH];
        this.runOfInts = new int[wide ? 0 : columns];
        this.longs = new long[wide ? columns * PITCH : 0];
        this.runOfLongs = new long[wide ? columns : 0];
    }

    /** Null if that operand is not transposed, or would not gain. */
    static @Nullable Transposer of(Blocks blocks, int operand, Tensor tensor, MemorySegment memory) {
        int width = tensor.dtype().byteSize();
        return width >= Integer.BYTES
                        && tensor.size() >= LEAST_SIZE
                        && blocks.rowStep(operand) == 1
                        && Math.abs(blocks.step(operand)) >= LEAST_SIDE
                        && Math.min(blocks.columns(), blocks.rows()) >= LEAST_SIDE
                        && blocks.columns() <= Blocks.TRANSPOSED_COLUMNS
                ? new Transposer(memory, blocks.step(operand), blocks.columns(), width == Long.BYTES)
                : null;
    }

    /** Takes in the block that starts at that element. */
    void load(long first, int rows, int columns) {
        for (int column = 0; column < columns; column++) {
            long at = first + column * step;
            if (ints.length > 0) {
                MemorySegment.copy(source, JAVA_INT_UNALIGNED, at * Integer.BYTES, ints, column * PITCH, rows);
            } else {
                MemorySegment.copy(source, JAVA_LONG_UNALIGNED, at * Long.BYTES, longs, column * PITCH, rows);
            }
        }
        next = 0;
    }

    /** Writes the block's next run as adjacent elements, from that byte on. */
    void nextRun(MemorySegment to, long at, int count) {
        if (ints.length > 0) {
            gather(ints, next++, runOfInts, count);
            MemorySegment.copy(runOfInts, 0, to, JAVA_INT_UNALIGNED, at, count);
        } else {
            gather(longs, next++, runOfLongs, count);
            MemorySegment.copy(runOfLongs, 0, to, JAVA_LONG_UNALIGNED, at, count);
        }
    }

    private static void gather(int[] block, int row, int[] run, int count) {
        for (int i = 0; i < count; i++) {
            run[i] = block[i * PITCH + row];
        }
    }

    private static void gather(long[] block, int row, long[] run, int count) {
        for (int i = 0; i < count; i++) {
            run[i] = block[i * PITCH + row];
        }
    }
}
