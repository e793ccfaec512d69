package io.chagres.sql.internal.group;

import io.chagres.shuffle.internal.format.Bytes;
import java.nio.ByteBuffer;

/** Hashes and compares keys. Like Spark's hash aggregation, it takes keys as equal when their rows have the same bytes. */
final class Keys {
    private static final long MIXER = 0x9E3779B97F4A7C15L;

    private Keys() {}

    /** The size of a row is a multiple of eight. */
    static int hash(byte[] key, int at, int size) {
        long hash = size;
        for (int i = 0; i < size; i += Long.BYTES) {
            hash = (hash ^ Bytes.getLong(key, at + i)) * MIXER;
            hash ^= hash >>> 32;
        }
        return (int) ((hash * MIXER) >>> 32);
    }

    /** Whether the record at {@code record} has this key. */
    static boolean isKeyOf(byte[] records, int record, byte[] key, int size) {
        if (Bytes.getInt(records, record) != size) {
            return false;
        }
        long difference = 0;
        for (int i = 0; i < size; i += Long.BYTES) {
            difference |= Bytes.getLong(records, record + Integer.BYTES + i) ^ Bytes.getLong(key, i);
        }
        return difference == 0;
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
