package io.chagres.shuffle.internal.sort;

import io.chagres.shuffle.internal.format.Payload;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.Comparator;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One kind of record: how it lies in a page, how a page's records are sorted, and how sorted runs are merged.
 *
 * @param <R> reads a run
 */
public interface RecordFormat<R extends SortedRun> {
    ByteOrder byteOrder();

    /** The offset after the record at {@code at}. */
    int end(ByteBuffer page, int at);

    /** Where the part of a record starts that goes into a run. What lies before it only serves the sort. */
    default int runStart(ByteBuffer page, int at) {
        return at;
    }

    /**
     * Starts to fill the low halves of {@code entries} with pointers in sorted order. Ties keep their order of arrival.
     *
     * @return finishes the entries before the index that it is given
     */
    IntConsumer sort(RecordPages records, LongBuffer entries, LongBuffer scratch) throws IOException;

    R open(Payload run);

    /** Compares the keys that runs give. */
    Comparator<@Nullable Object> comparator();
}
