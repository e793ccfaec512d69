package io.chagres.tensor.internal.loops;

/**
 * One of the {@link RowLoops} until its vector form is compiled. {@link Tiering} says why it starts plain. Operands come
 * as two lists, each in the order of the loop's parameters.
 */
abstract class TieredRows {
    /** Shorter rows are not worth copying to the heap. */
    private static final int SHORTEST_TILE = 32;

    /** But at first, a copy costs less than a few accesses to a segment. */
    private static final int SHORTEST_YOUNG_TILE = 4;

    final Tiering tiering;

    private final ArrayType elements;

    /** For each span, the sign that it has in {@code RowFormulas}. */
    private final char[] kinds;

    TieredRows(ArrayType elements, String kinds, int operations) {
        this.elements = elements;

        this.kinds = kinds.toCharArray();
        this.tiering = new Tiering(operations);
    }

    /** Computes a part of one row. A span that has one value for each row has it at index {@code row} of its array. */
    abstract void overArrays(Object[] arrays, double[] numbers, int row, int from, int to);

    /** It works in place, one element at a time. */
    abstract RowLoops scalarForm();

    abstract void call(RowLoops loops, int rows, int columns, Span[] spans, double[] numbers);

    /** It loads the Vector API. */
    abstract RowLoops vectorForm();

    final void run(int rows, int columns, Span[] spans, double[] numbers) {
        if (columns == 0) {
            return;
        }
        int batch = Math.max(HeapTiles.LONGEST / columns, 1);
        for (int row = 0; row < rows; row += batch) {
            int height = Math.min(batch, rows - row);
            for (int column = 0; column < columns; ) {
                int width = Math.min(columns - column, HeapTiles.LONGEST);
                Span[] moved = row == 0 && column == 0 ? spans : moved(spans, row, column);
                if (width < TieredLoop.SHORTEST_TILE) {
                    tiering.countOnly((long) height * SHORTEST_TILE);
                    plain(height, width, moved, numbers);
                } else if (tiering.count((long) height * (width + SHORTEST_TILE))) {
                    width = tiering.trialLength(width);
                    RowLoops vectors = vectorForm();
                    int tried = Math.min(height, 2 * Tiering.TRIAL / width);
                    long start = System.nanoTime();
                    call(vectors, tried, width, moved, numbers);
                    tiering.tried(width < 16 ? 0 : (long) tried * width, System.nanoTime() - start);
                    plain(height - tried, width, moved(moved, tried, 0), numbers);
                } else {
                    plain(height, width, moved, numbers);
                }
                column += width;
            }
        }
    }

    private Span[] moved(Span[] spans, int row, int column) {
        Span[] moved = new Span[spans.length];
        for (int i = 0; i < spans.length; i++) {
            moved[i] = spans[i].row(row).skip(kinds[i] == ':' ? 0 : column);
        }
        return moved;
    }

    private void plain(int rows, int columns, Span[] spans, double[] numbers) {
        int shortest = tiering.isYoung() ? SHORTEST_YOUNG_TILE : SHORTEST_TILE;
        if (rows * columns >= shortest && (rows == 1 || areAdjacent(spans, columns))) {
            overBlock(rows, columns, spans, 0, numbers);
        } else if (columns < shortest) {
            call(scalarForm(), rows, columns, spans, numbers);
        } else {
            for (int row = 0; row < rows; row++) {
                overBlock(1, columns, spans, row, numbers);
            }
        }
    }

    /** Whether one copy moves all the rows of each span. */
    private boolean areAdjacent(Span[] spans, int columns) {
        for (int i = 0; i < spans.length; i++) {
            if (spans[i].stride() != (kinds[i] == ':' ? 1 : columns)) {
                return false;
            }
        }
        return true;
    }

    /** For adjacent rows, from the row {@code first} on. */
    private void overBlock(int rows, int columns, Span[] spans, int first, double[] numbers) {
        HeapTiles tiles = HeapTiles.ofThisThread();
        Object[] arrays = new Object[spans.length];
        int count = rows * columns;
        for (int i = 0; i < spans.length; i++) {
            arrays[i] = kinds[i] == '>'
                    ? tiles.get(elements, i, count)
                    : tiles.load(elements, i, spans[i].memory(), at(spans[i], first), kinds[i] == ':' ? rows : count);
        }
        if (tiering.takesShortCalls(count)) {
            inShortCalls(rows, columns, arrays, numbers);
        } else {
            for (int row = 0; row < rows; row++) {
                overArrays(arrays, numbers, row, row * columns, (row + 1) * columns);
            }
        }
        for (int i = 0; i < spans.length; i++) {
            if (kinds[i] == '>' || kinds[i] == '+') {
                elements.store(arrays[i], spans[i].memory(), at(spans[i], first), count);
            }
        }
    }

    private void inShortCalls(int rows, int columns, Object[] arrays, double[] numbers) {
        for (int row = 0; row < rows; row++) {
            for (int from = row * columns, end = from + columns; from < end; from += Tiering.SHORT_CALL) {
                overArrays(arrays, numbers, row, from, Math.min(from + Tiering.SHORT_CALL, end));
            }
        }
    }

    private long at(Span span, int row) {
        return (span.offset() + row * span.stride()) * elements.width;
    }
}
