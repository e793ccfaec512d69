package io.chagres.sql.internal.sort;

import io.chagres.shuffle.internal.format.Payload;
import io.chagres.shuffle.internal.sort.RadixSort;
import io.chagres.shuffle.internal.sort.RecordFormat;
import io.chagres.shuffle.internal.sort.RecordPages;
import io.chagres.sql.internal.row.RowBytes;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.Comparator;
import java.util.Objects;
import java.util.function.IntConsumer;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.jspecify.annotations.Nullable;

/**
 * Rows as records. Where keys are computed, a row of the keys comes before each row. A spill leaves those out, so that it
 * is no larger than Spark's, and a merge computes them again.
 */
final class RowFormat implements RecordFormat<RowRun> {
    private final RowOrder order;
    private final int fields;
    private final @Nullable UnsafeProjection keys;
    private long sortNanos;

    RowFormat(RowOrder order, int fields, @Nullable UnsafeProjection keys) {
        this.order = order;
        this.fields = fields;
        this.keys = keys;
    }

    @Override
    public ByteOrder byteOrder() {
        return ByteOrder.LITTLE_ENDIAN;
    }

    @Override
    public int runStart(ByteBuffer page, int at) {
        return keys == null ? at : RowBytes.end(page, at);
    }

    @Override
    public int end(ByteBuffer page, int at) {
        return RowBytes.end(page, runStart(page, at));
    }

    @Override
    public IntConsumer sort(RecordPages records, LongBuffer entries, LongBuffer scratch) {
        long began = System.nanoTime();
        records.forEach(entries::put);
        RadixSort sort = new RadixSort(records, new PagedKeys(order, records), entries, scratch);
        sortNanos += System.nanoTime() - began;
        return end -> {
            long resumed = System.nanoTime();
            sort.sortUpTo(end);
            sortNanos += System.nanoTime() - resumed;
        };
    }

    long sortNanos() {
        return sortNanos;
    }

    @Override
    public RowRun open(Payload run) {
        return new RowRun(run, order, fields, keys);
    }

    @Override
    public Comparator<@Nullable Object> comparator() {
        return (one, other) -> ((RowRun) Objects.requireNonNull(one)).compareTo((RowRun) Objects.requireNonNull(other));
    }
}
