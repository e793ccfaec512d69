package io.chagres.shuffle.internal.sort;

import java.nio.LongBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A stable sort of record pointers by the words of their keys.
 *
 * <p>An entry holds a pointer in its low half. Its high half gets a rank: the leading 31 bits of the word's distance from
 * the smallest word in the range, so common prefixes and narrow ranges cost no passes. The least and the greatest long
 * often stand for null, so they get ranks of their own and do not widen the range. Entries with equal ranks are then
 * sorted again the same way.
 */
public final class RadixSort {
    private static final int RANK_BITS = 31;
    /** The records of a smaller range are still in the cache when its ties are sorted. */
    private static final int PREFETCH_FROM = 4096;

    private static final int PREFETCH = 64;

    private final RecordPages records;
    private final SortKeys keys;
    private final LongBuffer entries;
    private final LongBuffer scratch;
    private final DigitSort digits;

    /** How the words at a position became ranks. With no shift, a rank tells its word. */
    private record Ranking(long position, long least, int shift, long top) {
        long rank(long word) {
            return word == Long.MIN_VALUE ? 0 : word == Long.MAX_VALUE ? top : ((word - least) >>> shift) + 1;
        }

        /** Where the sort of the entries with this rank goes on. */
        long next(SortKeys keys, long rank) {
            if (rank == 0 || rank == top) {
                return keys.next(position, rank == 0 ? Long.MIN_VALUE : Long.MAX_VALUE);
            }
            return shift == 0 ? keys.next(position, least + rank - 1) : position;
        }
    }

    /** Entries that are equal before a position. */
private record Tie(int from, int to, long position) {}

private RadixSort(RecordPages records, SortKeys keys, LongBuffer entries, LongBuffer scratch) {
        this.records = records;
        this.keys = keys;
        this.entries = entries;
        this.scratch = scratch;
        this.digits = new DigitSort(entries, scratch);
    }

    /** Sorts {@code entries}, which list the records in order of arrival. */
    public static void sort(RecordPages records, SortKeys keys, LongBuffer entries, LongBuffer scratch) {
        if (entries.capacity() > 1) {
            new RadixSort(records, keys, entries, scratch).sort(0, entries.capacity(), 0);
        }
    }

    /** A tie of over half the range is the loop's next turn, so the recursion is only as deep as the count's logarithm. */
    private void sort(int first, int last, long firstPosition) {
        int from = first;
        int to = last;
        for (long position = firstPosition; position != SortKeys.END; ) {
            keys.read(entries, from, to, position, scratch);
            if (allEqual(from, to)) {
                position = keys.next(position, scratch.get(from));
                position = position == SortKeys.END ? position : keys.skipShared(entries, from, to, position);
                continue;
            }
            Ranking ranking = rank(from, to, position);
            digits.sort(from, to, Long.SIZE - Long.numberOfLeadingZeros(ranking.top));
            Tie majority = sortTies(from, to, ranking);
if (majority == null) {
return;
}
from = majority.from;
to = majority.to;
position = majority.position;
        }
    }

    private boolean allEqual(int from, int to) {
        long first = scratch.get(from);
        int at = from + 1;
        while (at < to && scratch.get(at) == first) {
            at++;
        }
        return at == to;
    }

    /** Fills the entries' high halves from the words in the scratch. */
    private Ranking rank(int from, int to, long position) {
        // Each bound is kept one step further out, where the extreme that it must ignore wraps around.
        long belowLeast = Long.MAX_VALUE - 1;
        long aboveMost = Long.MIN_VALUE + 1;
        for (int i = from; i < to; i++) {
            long word = scratch.get(i);
            belowLeast = Math.min(belowLeast, word - 1);
            aboveMost = Math.max(aboveMost, word + 1);
        }
        long least = belowLeast + 1;
        long span = least < aboveMost - 1 ? aboveMost - 1 - least : 0;
        int shift = Math.max(Long.SIZE - Long.numberOfLeadingZeros(span) - RANK_BITS, 0);
        Ranking ranking = new Ranking(position, least, shift, (span >>> shift) + 2);
        for (int i = from; i < to; i++) {
            entries.put(i, ranking.rank(scratch.get(i)) << 32 | (int) entries.get(i));
        }
        return ranking;
    }

    /** Sorts each tie but one of over half the range, and returns that one. */
private @Nullable Tie sortTies(int from, int to, Ranking ranking) {
        Tie majority = null;
        int prefetched = to - from < PREFETCH_FROM ? to : from;
        for (int start = from, end; start < to; start = end) {
            end = endOfTie(start, to);
            long position = end - start == 1 ? SortKeys.END : ranking.next(keys, entries.get(start) >>> 32);
            if (position == SortKeys.END) {
                continue;
            }
            if (end - start > (to - from) / 2) {
                majority = new Tie(start, end, position);
                continue;
            }
            if (end > prefetched && end - start < PREFETCH_FROM) {
                prefetched = prefetchTies(start, Math.min(Math.max(end, start + PREFETCH), to));
            }
            sort(start, end, position);
        }
        return majority;
    }

    private int endOfTie(int start, int to) {
        long rank = entries.get(start) >>> 32;
        int end = start + 1;
        while (end < to && entries.get(end) >>> 32 == rank) {
            end++;
        }
        return end;
    }

    /** Prefetches the records of a range that tie with a neighbour, and returns its end. */
    private int prefetchTies(int from, int to) {
        int listed = from;
        long before = -1;
        for (int i = from; i < to; i++) {
            long entry = entries.get(i);
            long after = i + 1 < to ? entries.get(i + 1) >>> 32 : -1;
            scratch.put(listed, entry);
            listed += entry >>> 32 == before || entry >>> 32 == after ? 1 : 0;
            before = entry >>> 32;
        }
        records.prefetch(scratch, from, listed);
        return to;
    }
}
