package io.chagres.shuffle.internal.sort;

import io.chagres.shuffle.internal.format.Payload;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.util.function.IntConsumer;

/** The bytes of records in pages, gathered in sorted order. */
public final class SortedPages implements Payload {
    /** Few enough that what was prefetched and gathered is still in the cache when it is decoded. */
    private static final int PIECE_RECORDS = 128;

    public static final int PIECE_BYTES = 32 << 10;

    private final RecordFormat<?> format;
    private final RecordPages records;
    private final LongBuffer entries;
    private final IntConsumer sortUpTo;
    private int next;
    /** How much of the next record the last piece held. */
    private int given;

    /** The two buffers have a long for each record. */
    public SortedPages(RecordFormat<?> format, RecordPages records, LongBuffer entries, LongBuffer scratch)
            throws IOException {
        this.format = format;
        this.records = records;
        this.entries = entries;
        this.sortUpTo = format.sort(records, entries, scratch);
    }

    @Override
    public int nextLength() {
        return next == entries.capacity() ? -1 : (int) Math.min(records.bytes(), PIECE_BYTES);
    }

    @Override
    public int read(byte[] into, int offset) {
        int end = Math.min(next + PIECE_RECORDS, entries.capacity());
        sortUpTo.accept(end);
        records.prefetch(entries, next, end);
        int filled = 0;
        while (next < end && filled < PIECE_BYTES) {
            int pointer = (int) entries.get(next);
            ByteBuffer page = records.page(pointer);
            int start = format.runStart(page, RecordPages.offset(pointer)) + given;
            int left = format.end(page, RecordPages.offset(pointer)) - start;
            int step = Math.min(left, PIECE_BYTES - filled);
            page.get(start, into, offset + filled, step);
            filled += step;
            if (step == left) {
                next++;
                given = 0;
            } else {
                given += step;
            }
        }
        return filled;
    }
}
