package io.chagres.sql.internal.group;

import io.chagres.shuffle.internal.format.Bytes;
import java.nio.ByteBuffer;

/** Hashes and compares keys. Like Spark's hash aggregation, it takes keys as equal when their rows have the same bytes. */
final class Keys {
    private static final long MIXER = 0x9E3779B97F4A7C15L;

    private static final int SMALLEST = 2 * Long.BYTES;

    private Keys() {}

    /** A row is whole words. Its first two, which every key has and most have no more than, need no loop. */
    static int hash(byte[] key, int at, int size) {
        long hash = mix(Bytes.getLong(key, at) * MIXER + Bytes.getLong(key, at + Long.BYTES));
        for (int i = SMALLEST; i < size; i += Long.BYTES) {
            hash = mix(hash ^ Bytes.getLong(key, at + i));
        }
        return (int) ((mix(hash) * MIXER) >>> 32);
    }

    private static long mix(long word) {
        long product = word * MIXER;
        return product ^ (product >>> 32);
    }

    /** Whether the record at {@code record} has this key. */
    static boolean isKeyOf(byte[] records, int record, byte[] key, int size) {
        int at = record + Integer.BYTES;
        if (Bytes.getLong(records, at + Long.BYTES) != Bytes.getLong(key, Long.BYTES)
                || Bytes.getLong(records, at) != Bytes.getLong(key, 0)
                || Bytes.getInt(records, record) != size) {
            return false;
        }
        for (int i = SMALLEST; i < size; i += Long.BYTES) {
            if (Bytes.getLong(records, at + i) != Bytes.getLong(key, i)) {
                return false;
            }
        }
        return true;
    }

    /** Whether two records have the same key. */
    static boolean haveSameKey(ByteBuffer page, int record, byte[] others, int other) {
        int size = Bytes.getInt(others, other);
        if (page.getInt(record) != size) {
            return false;
        }
        long difference = 0;
        for (int i = Integer.BYTES; i < size + Integer.BYTES; i += Long.BYTES) {
            difference |= page.getLong(record + i) ^ Bytes.getLong(others, other + i);
        }
        return difference == 0;
    }

    /** The order of spills: by size, and then word by word. */
    static int compare(byte[] records, int record, byte[] others, int other) {
        int size = Bytes.getInt(records, record);
        int order = Integer.compare(size, Bytes.getInt(others, other));
        for (int i = Integer.BYTES; order == 0 && i < size + Integer.BYTES; i += Long.BYTES) {
            order = Long.compare(Bytes.getLong(records, record + i), Bytes.getLong(others, other + i));
        }
        return order;
    }
}
