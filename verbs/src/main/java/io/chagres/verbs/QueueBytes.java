package io.chagres.verbs;

/**
 * What a provider allocates for a queue. No call reports it, so these follow the common layout: a ring
 * whose length is a power of two, in whole pages, with 16 bytes for each buffer of a request.
 */
final class QueueBytes {
    private static final long PAGE = 4096;
    private static final long LINE = 64;
    private static final long BUFFER = 16;

    private QueueBytes() {}

    static long completions(int capacity) {
        return ring(capacity + 1L, LINE);
    }

    static long sends(int depth, int buffers, int inlineBytes) {
        return ring(depth, roundUp(3 * BUFFER + Math.max(buffers * BUFFER, inlineBytes), LINE));
    }

    static long receives(int depth, int buffers) {
        return depth == 0 ? 0 : ring(depth, (buffers + 1) * BUFFER);
    }

    private static long ring(long entries, long entryBytes) {
        return roundUp(Long.highestOneBit(2 * entries - 1) * entryBytes, PAGE);
    }

    private static long roundUp(long value, long unit) {
        return Math.ceilDiv(value, unit) * unit;
    }
}
