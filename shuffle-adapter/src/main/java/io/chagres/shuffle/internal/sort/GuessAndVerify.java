package io.chagres.shuffle.internal.sort;

import io.chagres.shuffle.internal.report.Counter;
import io.chagres.shuffle.internal.report.Counters;
import io.chagres.shuffle.internal.report.Topic;
import java.io.IOException;
import java.nio.LongBuffer;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Sorts by a comparator that we cannot look into. It radix-sorts by a guess at the order, and then has
 * the comparator check every adjacent pair, so the result is right for any consistent comparator. A pair
 * that fails rules out every guess that it contradicts; when none is left, the comparator does the sorting.
 * The comparator only ever sees the user's own keys.
 */
final class GuessAndVerify {
    private static final int SAMPLES = 16;
    private static final int PREFETCH = 32;
    private static final int HEADER_AND_SHORT_KEY = 16;

    private final Comparator<@Nullable Object> comparator;
    private final Counters counters;
    private final Set<Guess> guesses = EnumSet.allOf(Guess.class);

    GuessAndVerify(Comparator<@Nullable Object> comparator, Counters counters) {
        this.comparator = comparator;
        this.counters = counters;
    }

    /** Leaves the records' pointers in the low halves of {@code entries}. Ties keep their order of arrival. */
    void sort(DirectPages records, LongBuffer entries, LongBuffer scratch) throws IOException {
        long began = System.nanoTime();
        boolean byRadix = sortByRadix(records, entries, scratch);
        if (!byRadix) {
            ComparisonSort.sort(records, comparator, entries, scratch);
        }
        counters.add(Counter.SORT_NANOS, System.nanoTime() - began);
        counters.add(byRadix ? Counter.RADIX_SORTED_RECORDS : Counter.COMPARISON_SORTED_RECORDS, records.count());
        if (records.count() > 0) {
            counters.note(
                    Topic.SORT,
                    byRadix
                            ? "radix"
                            : "by comparison, because the comparator agrees with no order of the keys' bytes");
        }
    }

    private boolean sortByRadix(DirectPages records, LongBuffer entries, LongBuffer scratch) throws IOException {
        int count = records.count();
        int keyLength = records.list(entries);
        for (int i = 1; i < count; i += count / SAMPLES + 1) {
            learn(records, keyLength, (int) entries.get(i - 1), (int) entries.get(i));
        }
        while (!guesses.isEmpty()) {
            Guess guess = guesses.iterator().next();
            new RadixSort(records.pages(), new KeyWords(records, keyLength, guess), entries, scratch).sortUpTo(count);
            int wrong = firstOutOfOrder(records, entries);
            if (wrong < 0) {
                return true;
            }
            guesses.remove(guess);
            learn(records, keyLength, (int) entries.get(wrong - 1), (int) entries.get(wrong));
            records.list(entries);
        }
        return false;
    }

    private void learn(DirectPages records, int keyLength, int first, int second) {
        int order = Integer.signum(comparator.compare(records.key(first), records.key(second)));
        guesses.removeIf(guess -> new KeyWords(records, keyLength, guess).compare(first, second) != order);
    }

    /** The index of the first entry that belongs before its predecessor, or -1. */
    private int firstOutOfOrder(DirectPages records, LongBuffer entries) {
        for (int from = 1; from < records.count(); from += PREFETCH) {
            int wrong = firstOutOfOrder(records, entries, from, Math.min(from + PREFETCH, records.count()));
            if (wrong >= 0) {
                return wrong;
            }
        }
        return -1;
    }

    private int firstOutOfOrder(DirectPages records, LongBuffer entries, int from, int to) {
        records.pages().prefetch(entries, from, to, HEADER_AND_SHORT_KEY);
        int previous = (int) entries.get(from - 1);
        Object previousKey = records.key(previous);
        for (int i = from; i < to; i++) {
            int pointer = (int) entries.get(i);
            Object key = records.key(pointer);
            int order = comparator.compare(previousKey, key);
            if (order > 0 || (order == 0 && previous > pointer)) {
                return i;
            }
            previous = pointer;
            previousKey = key;
        }
        return -1;
    }
}
