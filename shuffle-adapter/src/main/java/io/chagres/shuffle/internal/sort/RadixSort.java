package io.chagres.shuffle.internal.sort;

import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * A stable sort of record pointers by the words of their keys.
 *
 * <p>An entry holds a pointer in its low half. Its high half gets a rank: the leading 31 bits of the word's distance from
 * the smallest word in the range, so common prefixes and narrow ranges cost no passes. The least and the greatest long
 * often stand for null, so they get ranks of their own and do not widen the range. Entries with equal ranks are then
 * sorted again the same way.
 *
 * <p>Ties are sorted from left to right, and only as far as asked. Reading a tie's records is a cache miss for each, so a
 * caller that takes the records right after gets them from the cache. For one thread at a time.
 */
public final class RadixSort {
    private static final int RANK_BITS = 31;
    /** Up to this many records with equal ranks stay in the cache while they are sorted. */
    private static final int CACHED_RECORDS = 2048;

    private static final int PREFETCH = 128;

    private final RecordPages records;
    private final SortKeys keys;
    private final LongBuffer entries;
    private final LongBuffer scratch;
    private final DigitSort digits;
    /** The first {@link #depth} are ranges with ties still to sort, the innermost last. The others are for reuse. */
    private final List<Ranked> levels = new ArrayList<>();

    private int depth;
    private int prefetched;

    /** A range that is sorted by the ranks of its words at one position. With no shift, a rank tells its word. */
    private static final class Ranked {
        /** The ties before this are sorted. */
        int next;

        int to;
        long position;
        long least;
        int shift;
        long top;

        long rank(long word) {
            return word == Long.MIN_VALUE ? 0 : word == Long.MAX_VALUE ? top : ((word - least) >>> shift) + 1;
        }

        /** Where the sort of the entries with this rank goes on. */
        long positionOfTie(SortKeys keys, long rank) {
            if (rank == 0 || rank == top) {
                return keys.next(position, rank == 0 ? Long.MIN_VALUE : Long.MAX_VALUE);
            }
            return shift == 0 ? keys.next(position, least + rank - 1) : position;
        }
    }

    /** Starts to sort {@code entries}, which list the records in order of arrival. */
    public RadixSort(RecordPages records, SortKeys keys, LongBuffer entries, LongBuffer scratch) {
        this.records = records;
        this.keys = keys;
        this.entries = entries;
        this.scratch = scratch;
        this.digits = new DigitSort(entries, scratch);
        if (entries.capacity() > 1) {
            split(0, entries.capacity(), 0);
        }
    }

    /** Puts the entries before {@code end} in their final places. */
    public void sortUpTo(int end) {
        while (depth > 0 && levels.get(depth - 1).next < end) {
            Ranked range = levels.get(depth - 1);
            int from = range.next;
            long rank = entries.get(from) >>> 32;
            int to = from + 1;
            while (to < range.to && entries.get(to) >>> 32 == rank) {
                to++;
            }
            range.next = to;
            long position = to - from == 1 ? SortKeys.END : range.positionOfTie(keys, rank);
            if (position != SortKeys.END && to > prefetched && to - from < CACHED_RECORDS) {
                prefetchTies(from, Math.min(Math.max(to, from + PREFETCH), range.to));
            }
            depth -= to == range.to ? 1 : 0;
            if (position != SortKeys.END) {
                split(from, to, position);
            }
        }
    }

    /** Sorts a range by the first word, from a position on, in which its keys differ. */
    private void split(int from, int to, long firstPosition) {
        for (long position = firstPosition; position != SortKeys.END; ) {
            keys.read(entries, from, to, position, scratch);
            if (!allEqual(from, to)) {
                digits.sort(from, to, Long.SIZE - Long.numberOfLeadingZeros(rank(from, to, position).top));
                return;
            }
            position = keys.next(position, scratch.get(from));
            position = position == SortKeys.END ? position : keys.skipShared(entries, from, to, position);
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

    /** Fills the entries' high halves from the words in the scratch, and makes the range the innermost. */
    private Ranked rank(int from, int to, long position) {
        // Each bound is kept one step further out, where the extreme that it must ignore wraps around.
        long belowLeast = Long.MAX_VALUE - 1;
        long aboveMost = Long.MIN_VALUE + 1;
        for (int i = from; i < to; i++) {
            long word = scratch.get(i);
            belowLeast = Math.min(belowLeast, word - 1);
            aboveMost = Math.max(aboveMost, word + 1);
        }
        if (depth == levels.size()) {
            levels.add(new Ranked());
        }
        Ranked range = levels.get(depth++);
        range.next = from;
        range.to = to;
        range.position = position;
        range.least = belowLeast + 1;
        long span = range.least < aboveMost - 1 ? aboveMost - 1 - range.least : 0;
        range.shift = Math.max(Long.SIZE - Long.numberOfLeadingZeros(span) - RANK_BITS, 0);
        range.top = (span >>> range.shift) + 2;
        for (int i = from; i < to; i++) {
            entries.put(i, range.rank(scratch.get(i)) << 32 | (int) entries.get(i));
        }
        return range;
    }

    /** Prefetches the records of a range that tie with a neighbour. */
    private void prefetchTies(int from, int to) {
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
        prefetched = to;
    }
}
