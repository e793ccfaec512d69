package io.chagres.sql.internal.group;

import io.chagres.shuffle.internal.format.Bytes;
import io.chagres.shuffle.internal.sort.PageSorter;
import io.chagres.sql.internal.row.RowBytes;

/** Groups on their way into the large table. For one thread. */
final class Batch {
    static final int MAX_GROUPS = 256;

    private final RowBytes records = new RowBytes();
    private final int[] starts = new int[MAX_GROUPS + 1];
    private final int[] hashes = new int[MAX_GROUPS];
    private int count;

    boolean isFull() {
        return count == MAX_GROUPS || records.length() >= 2 * PageSorter.BATCH_BYTES;
    }

    /** Copies a group, and returns the offset of its buffer. */
    int add(byte[] key, int keyAt, int keySize, int hash, byte[] buffer, int bufferAt, int bufferSize) {
        records.add(key, keyAt, keySize);
        int at = records.add(buffer, bufferAt, bufferSize);
        hashes[count++] = hash;
        starts[count] = records.length();
        return at;
    }

    /** The offset of the last group's buffer if it has this key, else -1. */
    int lastBufferFor(byte[] key, int size, int hash) {
        boolean same =
                count > 0 && hashes[count - 1] == hash && Keys.isKeyOf(records.bytes(), starts[count - 1], key, size);
        return same ? starts[count - 1] + Integer.BYTES + size : -1;
    }

    /** Copies the record at {@code at}. */
    void add(byte[] from, int at) {
        int keySize = Bytes.getInt(from, at);
        int keyAt = at + Integer.BYTES;
        int bufferAt = keyAt + keySize + Integer.BYTES;
        add(from, keyAt, keySize, Keys.hash(from, keyAt, keySize), from, bufferAt, Bytes.getInt(from, keyAt + keySize));
    }

    int count() {
        return count;
    }

    byte[] bytes() {
        return records.bytes();
    }

    /** Where a group's record starts, which is where the one before it ends. */
    int start(int group) {
        return starts[group];
    }

    int hash(int group) {
        return hashes[group];
    }

    void clear() {
        records.clear();
        count = 0;
    }
}
