package io.chagres.shuffle.internal.sort;

import java.nio.LongBuffer;

/**
 * The keys of records as sequences of words, which compare as signed longs. Keys with the same words before a position
 * go on at the same position, and the first position is 0.
 */
public interface SortKeys {
    /** The position after a key's last word. */
    long END = -1;

    /** Puts the word of each pointer in a range of {@code entries} at the same index of {@code words}. */
    void read(LongBuffer entries, int from, int to, long position, LongBuffer words);

    /** Where the keys go on that have this word at this position. */
    long next(long position, long word);

    /** May skip more of what a range of keys shares, since their last words were all equal. */
    default long skipShared(LongBuffer entries, int from, int to, long position) {
        return position;
    }
}
