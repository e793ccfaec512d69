package io.chagres.verbs.internal.pinning;

/**
 * What a provider allocates and pins for a queue. No call reports it, so these follow the layout of rdma-core's mlx5
 * provider, whose cards are the most common and whose send requests are among the largest. Each queue is a ring whose
 * length is a power of two, in whole pages.
 */
public final class QueueBytes {
    /** Every queue also has a doorbell record of this size, on pages that the queues of a device share. */
    public static final long DOORBELL = 64;

    private static final long LINE = 64;
    private static final long BUFFER = 16;

    /** Each send request has room for the longest header that it might need, which is that of binding a window. */
    private static final long SEND_HEADER = 192;

    private QueueBytes() {}

    /** A completion queue. */
    public static long completions(int capacity) {
        return Pages.roundUp(powerOfTwo(capacity + 1L) * LINE);
    }

    /** A queue pair, whose two rings share one buffer. With a shared receive queue, the receive depth is 0. */
    public static long pair(int sendDepth, int receiveDepth, int buffers, int inlineBytes) {
        long inline = inlineBytes == 0 ? 0 : roundUp(Integer.BYTES + (long) inlineBytes, BUFFER);
        long request = roundUp(SEND_HEADER + Math.max(buffers * BUFFER, inline), LINE);
        long receives = receiveDepth == 0 ? 0 : powerOfTwo(receiveDepth) * powerOfTwo(buffers * BUFFER);
        return Pages.roundUp(powerOfTwo(sendDepth * request) + receives);
    }

    /** A shared receive queue, for which the provider takes twice the depth. */
    public static long sharedReceives(int depth, int buffers) {
        return Pages.roundUp(powerOfTwo(2L * depth + 1) * powerOfTwo((buffers + 1) * BUFFER));
    }

    private static long powerOfTwo(long least) {
        return Long.highestOneBit(2 * least - 1);
    }

    private static long roundUp(long value, long unit) {
        return Math.ceilDiv(value, unit) * unit;
    }
}
