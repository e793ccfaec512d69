package io.chagres.tensor.internal.loops;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.MemorySegment;

/**
 * Copies a block whose columns are adjacent elements to one whose rows are. Elements have 4 or 8 bytes and move as bits. It starts
 * plain and changes to vectors as {@link Tiering} says. Any thread may call.
 */
public final class Transpose {
    /** The vector form takes blocks whose sides are multiples of this. */
    static final int SIDE = 8;

    private static final int TILE_ROWS = 128;
    private static final int TILE_COLUMNS = 112;

    /** The distance between the columns of a heap tile. It is no power of two, so that they spread over the cache. */
    private static final int PITCH = TILE_ROWS + 16;

    private static final Tiering INTS = new Tiering(6);
    private static final Tiering LONGS = new Tiering(6);

    private Transpose() {}

    /**
     * Sets element {@code j} of row {@code i} of the target to element {@code i} of row {@code j} of the source.
     *
     * @param rows of the target
     */
    public static void copy(int width, Span source, Span target, int rows, int columns) {
        Tiering tiering = width == Integer.BYTES ? INTS : LONGS;
        int height = rows & -SIDE;
        int done = 0;
        if (tiering.isVectorized()) {
            done = columns & -SIDE;
            VectorTranspose.copy(width, source, target, height, done);
        } else if (height > 0 && columns >= 2 * SIDE && tiering.count((long) rows * columns)) {
            done = trial(tiering, width, source, target, height);
        }
        plain(width, source.skip(height), target.row(height), rows - height, done);
        plain(width, source.row(done), target.skip(done), rows, columns - done);
    }

    /** Returns how many columns it has copied. */
    private static int trial(Tiering tiering, int width, Span source, Span target, int rows) {
        if (!VectorTranspose.FITS) {
            tiering.stayPlain();
            return 0;
        }
        long start = System.nanoTime();
        VectorTranspose.copy(width, source, target, rows, 2 * SIDE);
        tiering.tried(2L * SIDE * rows, System.nanoTime() - start);
        return 2 * SIDE;
    }

    static void plain(int width, Span source, Span target, int rows, int columns) {
        for (int row = 0; row < rows; row += TILE_ROWS) {
            for (int column = 0; column < columns; column += TILE_COLUMNS) {
                Span from = source.row(column).skip(row);
                Span to = target.row(row).skip(column);
                int height = Math.min(TILE_ROWS, rows - row);
                int count = Math.min(TILE_COLUMNS, columns - column);
                if (width == Integer.BYTES) {
                    ints(from, to, height, count);
                } else {
                    longs(from, to, height, count);
                }
            }
        }
    }

    private static void ints(Span from, Span to, int rows, int columns) {
        int[] tile = (int[]) HeapTiles.ofThisThread().get(ArrayType.INT, 0, TILE_COLUMNS * PITCH);
        int[] line = (int[]) HeapTiles.ofThisThread().get(ArrayType.INT, 1, TILE_COLUMNS);
        for (int j = 0; j < columns; j++) {
            MemorySegment.copy(
                    from.memory(), JAVA_INT_UNALIGNED, 4 * (from.offset() + j * from.stride()), tile, j * PITCH, rows);
        }
        for (int i = 0; i < rows; i++) {
            gather(tile, i, line, columns);
            ArrayType.INT.store(line, to.memory(), 4 * (to.offset() + i * to.stride()), columns);
        }
    }

    private static void longs(Span from, Span to, int rows, int columns) {
        long[] tile = (long[]) HeapTiles.ofThisThread().get(ArrayType.LONG, 0, TILE_COLUMNS * PITCH);
        long[] line = (long[]) HeapTiles.ofThisThread().get(ArrayType.LONG, 1, TILE_COLUMNS);
        for (int j = 0; j < columns; j++) {
            MemorySegment.copy(
                    from.memory(), JAVA_LONG_UNALIGNED, 8 * (from.offset() + j * from.stride()), tile, j * PITCH, rows);
        }
        for (int i = 0; i < rows; i++) {
            gather(tile, i, line, columns);
            ArrayType.LONG.store(line, to.memory(), 8 * (to.offset() + i * to.stride()), columns);
        }
    }

    private static void gather(int[] tile, int row, int[] line, int count) {
        for (int j = 0; j < count; j++) {
            line[j] = tile[j * PITCH + row];
        }
    }

    private static void gather(long[] tile, int row, long[] line, int count) {
        for (int j = 0; j < count; j++) {
            line[j] = tile[j * PITCH + row];
        }
    }
}
