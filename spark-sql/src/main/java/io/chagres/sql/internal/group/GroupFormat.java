package io.chagres.sql.internal.group;

import io.chagres.shuffle.internal.format.Payload;
import io.chagres.shuffle.internal.sort.RadixSort;
import io.chagres.shuffle.internal.sort.RecordFormat;
import io.chagres.shuffle.internal.sort.RecordPages;
import io.chagres.shuffle.internal.sort.SortKeys;
import io.chagres.sql.internal.row.RowBytes;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.Comparator;
import java.util.Objects;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Groups as records, in any order that brings equal keys together. */
final class GroupFormat implements RecordFormat<GroupRun> {
    /** In a key's size, which is even: the group's buffer has changed its size, and a later record has taken over. */
    static final int MOVED = 1;

    @Override
    public ByteOrder byteOrder() {
        return ByteOrder.LITTLE_ENDIAN;
    }

    /** The offset of the size of a record's buffer. */
    static int bufferAt(ByteBuffer page, int record) {
        return record + Integer.BYTES + (page.getInt(record) & ~MOVED);
    }

    @Override
    public int end(ByteBuffer page, int at) {
        return RowBytes.end(page, bufferAt(page, at));
    }

    @Override
    public IntConsumer sort(RecordPages records, LongBuffer entries, LongBuffer scratch) {
        records.forEach(pointer -> {
            if ((records.page(pointer).getInt(RecordPages.offset(pointer)) & MOVED) == 0) {
                entries.put(pointer);
            }
        });
        return new RadixSort(records, new Words(records), entries, scratch)::sortUpTo;
    }

    /** The order of {@link Keys#compare}. After the size, a position holds the size and the offset of a word. */
    private record Words(RecordPages records) implements SortKeys {
        @Override
        public void read(LongBuffer entries, int from, int to, long position, LongBuffer words) {
            for (int i = from; i < to; i++) {
                int pointer = (int) entries.get(i);
                ByteBuffer page = records.page(pointer);
                int at = RecordPages.offset(pointer);
                words.put(i, position == 0 ? page.getInt(at) : page.getLong(at + Integer.BYTES + (int) position));
            }
        }

        @Override
        public long next(long position, long word) {
            long next = position == 0 ? word << 32 : position + Long.BYTES;
            return (int) next < next >>> 32 ? next : END;
        }
    }

    @Override
    public GroupRun open(Payload run) {
        return new GroupRun(run);
    }

    @Override
    public Comparator<@Nullable Object> comparator() {
        return (one, other) ->
                ((GroupRun) Objects.requireNonNull(one)).compareTo((GroupRun) Objects.requireNonNull(other));
    }
}
