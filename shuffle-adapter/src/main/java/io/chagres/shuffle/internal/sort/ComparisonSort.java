package io.chagres.shuffle.internal.sort;

import java.io.IOException;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A stable sort of record pointers with the user's comparator. It sorts short stretches and merges them,
 * so that only a few keys are objects on the heap at any time.
 */
final class ComparisonSort {
    private static final int STRETCH_RECORDS = 16 << 10;
    private static final int STRETCH_BYTES = 4 << 20;

    private record Keyed(@Nullable Object key, int pointer) {}

    private ComparisonSort() {}

    /** Sorts {@code entries}, which list the records in order of arrival. */
    static void sort(
            DirectPages records, Comparator<@Nullable Object> comparator, LongBuffer entries, LongBuffer scratch)
            throws IOException {
        List<Stretch> stretches = new ArrayList<>();
        List<Keyed> keyed = new ArrayList<>();
        for (int next = 0; next < records.count(); keyed.clear()) {
            int start = next;
            for (int bytes = 0; next < records.count() && next - start < STRETCH_RECORDS && bytes < STRETCH_BYTES; ) {
                int pointer = (int) entries.get(next++);
                keyed.add(new Keyed(records.key(pointer), pointer));
                bytes += records.size(pointer);
            }
            keyed.sort((first, second) -> comparator.compare(first.key, second.key));
            for (int i = 0; i < keyed.size(); i++) {
                scratch.put(start + i, keyed.get(i).pointer);
            }
            stretches.add(new Stretch(records, scratch, start, next));
        }
        Merge<Stretch> merge = new Merge<>(stretches, comparator);
        int sorted = 0;
        for (Stretch least; (least = merge.next()) != null; ) {
            entries.put(sorted++, least.pointer);
        }
    }

    private static final class Stretch implements Merge.Source {
        private final DirectPages records;
        private final LongBuffer pointers;
        private final int end;
        private int next;
        private int pointer;
        private @Nullable Object key;

        Stretch(DirectPages records, LongBuffer pointers, int start, int end) {
            this.records = records;
            this.pointers = pointers;
            this.next = start;
            this.end = end;
        }

        @Override
        public boolean advance() {
            if (next == end) {
                return false;
            }
            pointer = (int) pointers.get(next++);
            key = records.key(pointer);
            return true;
        }

        @Override
        public @Nullable Object key() {
            return key;
        }
    }
}
