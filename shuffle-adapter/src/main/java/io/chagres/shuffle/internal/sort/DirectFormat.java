package io.chagres.shuffle.internal.sort;

import io.chagres.shuffle.internal.format.Payload;
import io.chagres.shuffle.internal.report.Counters;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.Comparator;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Direct records, in the order of the user's comparator. */
final class DirectFormat implements RecordFormat<Run> {
    private final Comparator<@Nullable Object> comparator;
    private final GuessAndVerify algorithm;

    DirectFormat(Comparator<@Nullable Object> comparator, Counters counters) {
        this.comparator = comparator;
        this.algorithm = new GuessAndVerify(comparator, counters);
    }

    @Override
    public ByteOrder byteOrder() {
        return ByteOrder.BIG_ENDIAN;
    }

    @Override
    public int end(ByteBuffer page, int at) {
        return DirectPages.fieldEnd(page, DirectPages.fieldEnd(page, at));
    }

    @Override
    public IntConsumer sort(RecordPages records, LongBuffer entries, LongBuffer scratch) throws IOException {
        algorithm.sort(new DirectPages(records), entries, scratch);
        return end -> {};
    }

    @Override
    public Run open(Payload run) {
        return new Run(run);
    }

    @Override
    public Comparator<@Nullable Object> comparator() {
        return comparator;
    }
}
