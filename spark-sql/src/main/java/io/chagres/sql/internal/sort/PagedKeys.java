package io.chagres.sql.internal.sort;

import io.chagres.shuffle.internal.sort.RecordPages;
import io.chagres.shuffle.internal.sort.SortKeys;
import java.nio.LongBuffer;

/** The keys of rows in pages. A record starts with the row that holds its keys. */
final class PagedKeys implements SortKeys {
    private final RowOrder order;
    private final RecordPages records;

    PagedKeys(RowOrder order, RecordPages records) {
        this.order = order;
        this.records = records;
    }

    private static int row(int pointer) {
        return RecordPages.offset(pointer) + Integer.BYTES;
    }

    @Override
    public void read(LongBuffer entries, int from, int to, long position, LongBuffer words) {
        KeyColumn column = order.column(position);
        for (int i = from; i < to; i++) {
            int pointer = (int) entries.get(i);
            words.put(i, column.word(records.page(pointer), row(pointer), (int) position));
        }
    }

    @Override
    public long next(long position, long word) {
        return order.next(position, word);
    }

    /** Skips a long common prefix in one pass. */
    @Override
    public long skipShared(LongBuffer entries, int from, int to, long position) {
        KeyColumn column = order.column(position);
        if (!column.hasBytes() || (int) position == 0) {
            return position;
        }
        int first = (int) entries.get(from);
        int shared = Integer.MAX_VALUE;
        for (int i = from + 1; i < to && shared > 0; i++) {
            int other = (int) entries.get(i);
            shared = column.sharedBytes(
                    records.page(first), row(first), records.page(other), row(other), (int) position, shared);
        }
        return position + shared;
    }
}
