package io.chagres.tensor.internal.layout;

import io.chagres.tensor.internal.loops.Scratch;

/**
 * Cuts layouts of one shape, not empty, into numbered blocks of a few runs each, which threads may visit in any order.
 * Where an operand is transposed, the runs of a block share its cache lines. Immutable.
 */
public final class Blocks {
    /** The most elements in a run that passes through tiles: a few of them fit the first-level cache. */
    public static final int TILE = Scratch.TILE;

    private static final int TRANSPOSED_COLUMNS = 512;
    private static final int TRANSPOSED_ROWS = 128;

    private static final int LEAST_TRANSPOSED_SIDE = 32;
    private static final long LEAST_TRANSPOSED_SIZE = 1 << 18;
    private static final int ROWS = 32;

    /** Below this length, a run costs more to start than gathering its elements along the next axis does. */
    private static final int SHORT_RUN = 12;

    public interface Visitor {
        /** One run, from the given element of each operand. */
        void visit(long[] offsets, int count);

        /** Comes before the runs of each block. */
        default void startBlock(long[] offsets, int runs, int count) {}
    }

    private final long size;
    private final long[] origin;
    private final long[] lengths;
    private final long[][] strides;
    private final int columns;
    private final int rows;

    public Blocks(int longestRun, Layout... operands) {
        StridedIterator joined = new StridedIterator(Long.MAX_VALUE, operands);
        int axes = Math.max(joined.axes(), 2);
        size = operands[0].size;
        origin = new long[operands.length];
        lengths = new long[axes];
        strides = new long[axes][];
        for (int i = 0; i < operands.length; i++) {
            origin[i] = operands[i].offset;
        }
        for (int axis = 0; axis < axes; axis++) {
            lengths[axis] = axis < joined.axes() ? joined.length(axis) : 1;
            strides[axis] = joined.strides(Math.min(axis, joined.axes() - 1));
        }
        int across = transposedAxis(joined.axes());
        if (lengths[0] < SHORT_RUN && lengths[1] > lengths[0]) {
            swap(0, 1);
            across = 1;
        } else if (across > 0) {
            swap(1, across);
        }
        columns = (int) Math.min(lengths[0], across > 0 ? TRANSPOSED_COLUMNS : longestRun);
        rows = across > 0 ? TRANSPOSED_ROWS : columns == lengths[0] ? ROWS : 1;
    }

    /** An outer axis along which some operand's elements are closer than along the innermost, or 0. */
    private int transposedAxis(int axes) {
        for (int axis = 1; axis < axes; axis++) {
            for (int i = 0; i < origin.length; i++) {
                if (strides[axis][i] != 0 && Math.abs(strides[axis][i]) < Math.abs(strides[0][i])) {
                    return axis;
                }
            }
        }
        return 0;
    }

    private void swap(int one, int other) {
        long length = lengths[one];
        long[] stride = strides[one];
        lengths[one] = lengths[other];
        strides[one] = strides[other];
        lengths[other] = length;
        strides[other] = stride;
    }

    /** The longest run. */
    public int columns() {
        return columns;
    }

    public long step(int operand) {
        return strides[0][operand];
    }

    /** Whether an operand's elements are adjacent across the runs, in blocks so large that {@code Transpose} is the way to read them. */
    public boolean isTransposed(int operand, int width) {
        return width >= Integer.BYTES
                && size >= LEAST_TRANSPOSED_SIZE
                && rowStep(operand) == 1
                && Math.abs(step(operand)) >= LEAST_TRANSPOSED_SIDE
                && Math.min(columns, rows()) >= LEAST_TRANSPOSED_SIDE
                && columns <= TRANSPOSED_COLUMNS;
    }

    /** The most runs in a block. */
    public int rows() {
        return (int) Math.min(rows, lengths[1]);
    }

    /** The distance between the starts of an operand's runs in a block. */
    public long rowStep(int operand) {
        return strides[1][operand];
    }

    public long count() {
        long count = Math.ceilDiv(lengths[0], columns) * Math.ceilDiv(lengths[1], rows);
        for (int axis = 2; axis < lengths.length; axis++) {
            count *= lengths[axis];
        }
        return count;
    }

    public void visit(long from, long to, Visitor visitor) {
        long[] offsets = new long[origin.length];
        long across = Math.ceilDiv(lengths[0], columns);
        long down = Math.ceilDiv(lengths[1], rows);
        for (long block = from; block < to; block++) {
            long column = block % across * columns;
            long row = block / across % down * rows;
            System.arraycopy(origin, 0, offsets, 0, offsets.length);
            advance(offsets, 0, column);
            advance(offsets, 1, row);
            long rest = block / across / down;
            for (int axis = 2; axis < lengths.length; axis++) {
                advance(offsets, axis, rest % lengths[axis]);
                rest /= lengths[axis];
            }
            int count = (int) Math.min(columns, lengths[0] - column);
            int runs = (int) Math.min(rows, lengths[1] - row);
            visitor.startBlock(offsets, runs, count);
            for (int left = runs; left > 0; left--) {
                visitor.visit(offsets, count);
                advance(offsets, 1, 1);
            }
        }
    }

    private void advance(long[] offsets, int axis, long by) {
        for (int i = 0; i < offsets.length; i++) {
            offsets[i] += by * strides[axis][i];
        }
    }
}
