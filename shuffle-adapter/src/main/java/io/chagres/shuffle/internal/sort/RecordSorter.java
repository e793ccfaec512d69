package io.chagres.shuffle.internal.sort;

import io.chagres.shuffle.internal.record.DirectRecord;
import io.chagres.shuffle.internal.record.Field;
import io.chagres.shuffle.internal.record.RecordInput;
import io.chagres.shuffle.internal.record.ValueReader;
import io.chagres.shuffle.internal.resource.Resources;
import io.chagres.shuffle.internal.resource.Spiller;
import java.io.Closeable;
import java.io.IOException;
import java.util.Comparator;
import org.apache.spark.memory.TaskMemoryManager;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;

/**
 * Sorts one reducer's direct records without decoding their values. One thread inserts and then reads; any thread may
 * close.
 */
public final class RecordSorter implements Closeable {
    private final PageSorter<Run> sorter;
    private final Comparator<@Nullable Object> comparator;
    private @Nullable Merge<Run> merge;
    private long bytesRead;

    public RecordSorter(
            Resources resources, TaskMemoryManager manager, Spiller spiller, Comparator<@Nullable Object> comparator) {
        this.comparator = comparator;
        sorter = new PageSorter<>(resources, manager, spiller, new DirectFormat(comparator, resources.counters()));
    }

    /** Takes the next record and some more that are at hand, and returns how many; 0 if it may not take the next. */
    public int insert(RecordInput in, boolean scalarKeysOnly) throws IOException {
        int firstSize = DirectRecord.require(in);
        byte[] window = in.bytes();
        int start = in.position();
        int limit = Math.min(in.limit(), start + Math.max(firstSize, PageSorter.BATCH_BYTES));
        int most = sorter.batchRecords();
        int end = start;
        int count = 0;
        for (int next; count < most && (next = DirectRecord.end(window, end, limit)) <= limit; count++) {
            if (scalarKeysOnly && !Field.isScalar(window[end] & 0xFF)) {
                break;
            }
            end = next;
        }
        if (count > 0) {
            sorter.insert(window, start, end - start, count);
            in.advance(end - start);
        }
        return count;
    }

    /** The next record in sorted order, or null at the end. The first call ends insertion. */
    public @Nullable Tuple2<@Nullable Object, @Nullable Object> next(ValueReader values) throws IOException {
        Merge<Run> started = merge;
        if (started == null) {
            started = new Merge<>(sorter.finish(), comparator);
            merge = started;
        }
        Run least = started.next();
        if (least == null) {
            return null;
        }
        bytesRead += least.size();
        return least.record(values);
    }

    /** The size of the records that {@link #next} has given, as they were encoded. */
    public long bytesRead() {
        return bytesRead;
    }

    @Override
    public void close() throws IOException {
        merge = null; // Spark keeps this object until the task ends, which may be many partitions later.
        sorter.close();
    }
}
