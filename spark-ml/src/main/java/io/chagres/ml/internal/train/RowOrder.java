package io.chagres.ml.internal.train;

import java.util.SplittableRandom;

/**
 * The order of all rows in one epoch, which every rank works out alone and none has to store. It is a Feistel network
 * over the next power of four, repeated until it lands on a row.
 */
public final class RowOrder {
    private final long rows;
    private final int halfBits;
    private final long[] keys;

    public RowOrder(long rows, long seed, int epoch) {
        this.rows = rows;
        this.halfBits = Math.max(1, Math.ceilDiv(Long.SIZE - Long.numberOfLeadingZeros(rows - 1), 2));
        this.keys = new SplittableRandom(new SplittableRandom(seed).nextLong() + epoch)
                .longs(6)
                .toArray();
    }

    public long rowAt(long position) {
        long mask = (1L << halfBits) - 1;
        long value = position;
        do {
            long left = value >>> halfBits;
            long right = value & mask;
            for (long key : keys) {
                long mixed = (right + key) * 0x9E3779B97F4A7C15L;
                long next = left ^ (((mixed ^ (mixed >>> 32)) * 0xD6E8FEB86659FD93L) >>> (Long.SIZE - halfBits));
                left = right;
                right = next;
            }
            value = (left << halfBits) | right;
        } while (value >= rows);
        return value;
    }
}
