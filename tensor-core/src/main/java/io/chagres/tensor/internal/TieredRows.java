package io.chagres.tensor.internal;

/**
 * One of the {@link RowLoops} until its vector twin is compiled. {@link Promotion} says why it starts plain. Operands come
 * as two lists, each in the order of the loop's parameters.
 */
abstract class TieredRows {
    /** Shorter rows are not worth copying to the heap. */
    private static final int SHORTEST_TILE = 32;

    /** But at first, a copy costs less than a few accesses to a segment. */
    private static final int SHORTEST_YOUNG_TILE = 4;

    final Promotion promotion;

    private final Carrier elements;
    private final RowLoops scalar;

    /** For each span, the sign that it has in {@code RowFormulas}. */
    private final String kinds;

    TieredRows(Carrier elements, RowLoops scalar, String kinds, int operations) {
        this.elements = elements;
        this.scalar = scalar;
        this.kinds = kinds;
        this.promotion = new Promotion(operations);
    }

    /** The array of a span that has one value for each row holds only that. */
    abstract void overArrays(Object[] arrays, double[] numbers, int from, int to);

    abstract void call(RowLoops loops, int rows, int columns, Span[] spans, double[] numbers);

    /** It loads the Vector API. */
    abstract RowLoops vectorTwins();

    final void run(int rows, int columns, Span[] spans, double[] numbers) {
        if (rows == 0 || columns < TieredLoop.SHORTEST_TILE) {
            promotion.countOnly((long) rows * SHORTEST_TILE);
            plain(rows, columns, spans, numbers);
            return;
        }
        int batch = Math.max(HeapTiles.LONGEST / columns, 1);
        for (int row = 0; row < rows; row += batch) {
            int height = Math.min(batch, rows - row);
            for (int column = 0; column < columns; ) {
                int width = Math.min(columns - column, HeapTiles.LONGEST);
                Span[] moved = moved(spans, row, column);
                if (width >= TieredLoop.SHORTEST_TILE && promotion.count((long) height * (width + SHORTEST_TILE))) {
                    width = promotion.trialLength(width);
                    RowLoops twins = vectorTwins();
                    int tried = Math.min(height, 2 * Promotion.TRIAL / width);
                    long start = System.nanoTime();
                    call(twins, tried, width, moved, numbers);
                    promotion.tried(width < 16 ? 0 : (long) tried * width, System.nanoTime() - start);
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
            moved[i] = spans[i].row(row).skip(kinds.charAt(i) == ':' ? 0 : column);
        }
        return moved;
    }

    private void plain(int rows, int columns, Span[] spans, double[] numbers) {
        if (columns < (promotion.isYoung() ? SHORTEST_YOUNG_TILE : SHORTEST_TILE)) {
            call(scalar, rows, columns, spans, numbers);
            return;
        }
        HeapTiles tiles = HeapTiles.ofThisThread();
        Object[] arrays = new Object[spans.length];
        for (int row = 0; row < rows; row++) {
            for (int i = 0; i < spans.length; i++) {
                char kind = kinds.charAt(i);
                arrays[i] = kind == '>'
                        ? tiles.get(elements, i, columns)
                        : tiles.load(elements, i, spans[i].memory(), at(spans[i], row), kind == ':' ? 1 : columns);
            }
            for (int from = 0, each = promotion.callLength(columns); from < columns; from += each) {
                overArrays(arrays, numbers, from, Math.min(from + each, columns));
            }
            for (int i = 0; i < spans.length; i++) {
                if (kinds.charAt(i) == '>' || kinds.charAt(i) == '+') {
                    elements.store(arrays[i], spans[i].memory(), at(spans[i], row), columns);
                }
            }
        }
    }

    private long at(Span span, int row) {
        return (span.offset() + row * span.stride()) * elements.width;
    }
}
