package io.chagres.shuffle.internal.sort;

import io.chagres.shuffle.internal.record.Field;
import io.chagres.shuffle.internal.record.TupleKey;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;

/**
 * The keys of direct records as words that compare as a {@link Guess} says that the keys do. A position is a count of
 * key bytes. For one thread.
 */
final class KeyWords implements SortKeys {
    private final DirectPages records;
    private final int sharedLength;
    private final Guess guess;
    /** How many key bytes a word holds. Where lengths differ, its eighth byte tells how many were left. */
    private final int wordBytes;

    private final TupleKey tuple = new TupleKey();

    /** {@code sharedLength} is that of every key, or -1. */
    KeyWords(DirectPages records, int sharedLength, Guess guess) {
        this.records = records;
        this.sharedLength = sharedLength;
        this.guess = guess;
        this.wordBytes = sharedLength >= 0 ? 8 : 7;
    }

    @Override
    public void read(LongBuffer entries, int from, int to, long position, LongBuffer words) {
        for (int i = from; i < to; i++) {
            words.put(i, word((int) entries.get(i), (int) position));
        }
    }

    @Override
    public long next(long position, long word) {
        boolean goesOn = sharedLength >= 0 ? position + 8 < sharedLength : ((word ^ guess.wordFlip) & 0xFF) == 8;
        return goesOn ? position + wordBytes : END;
    }

    /** The key's bytes from {@code skip} on. An integer has eight, whatever is stored. */
    private long word(int pointer, int skip) {
        ByteBuffer page = records.pages().page(pointer);
        int at = RecordPages.offset(pointer);
        int tag = page.get(at) & 0xFF;
        int length;
        long word;
        if (Field.isInteger(tag)) {
            length = Long.BYTES;
            word = (Field.integer(tag, Long.reverseBytes(page.getLong(at + 1))) ^ Long.MIN_VALUE) << (8 * skip);
        } else if (Field.isTuple(tag)) {
            length = normalize(page, at);
            word = tuple.word(skip);
        } else if (tag == Field.SHORT_ASCII) {
            length = DirectPages.payloadLength(page, at);
            word = page.getLong(at + 1 + skip) & ~Field.TOP_BITS;
        } else {
            length = DirectPages.payloadLength(page, at);
            word = page.getLong(DirectPages.fieldEnd(page, at) - length + skip);
        }
        int left = length - skip;
        int used = Math.min(left, wordBytes);
        word = used == 0 ? 0 : (word ^ guess.byteFlip) & -1L << (64 - 8 * used);
        return (sharedLength >= 0 ? word : word | Math.min(left, 8)) ^ guess.wordFlip;
    }

    private int normalize(ByteBuffer page, int at) {
        int length = DirectPages.payloadLength(page, at);
        tuple.set(records.copyOfKey(page, DirectPages.fieldEnd(page, at) - length, length), 0, length);
        return tuple.length();
    }

    int compare(int first, int second) {
        int order = 0;
        for (long position = 0; order == 0 && position != END; ) {
            long word = word(first, (int) position);
            order = Long.compare(word, word(second, (int) position));
            position = next(position, word);
        }
        return order;
    }
}
