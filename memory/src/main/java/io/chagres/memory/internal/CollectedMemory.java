package io.chagres.memory.internal;

import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * Memory that the garbage collector frees. The collector sees only the small heap objects in front of
 * it, so it is asked to run when these bytes have doubled, and before a budget refuses. Any thread may
 * call.
 */
public final class CollectedMemory {
    private static final long FIRST_COLLECTION_AT = 1L << 30;
    private static final long MIN_WEIGHT = 16 << 10;
    private static final long PAUSE_NANOS = 2_000_000;
    private static final int PAUSES_BEFORE_GIVING_UP = 100;

    private static final AtomicLong BYTES = new AtomicLong();
    private static final AtomicLong RELEASES = new AtomicLong();
    private static final AtomicLong NEXT_COLLECTION_AT = new AtomicLong(FIRST_COLLECTION_AT);

    private CollectedMemory() {}

    /** Takes over one hold on a block, and lets go of it when the view is unreachable. */
    static MemorySegment view(Block block, long offset, long size) {
        MemorySegment view = block.memory().collectedView(offset, size, () -> {
            try {
                block.release();
            } catch (RuntimeException | Error e) { // The JDK's cleaner would drop it without a word.
                Log.MEMORY.log(System.Logger.Level.ERROR, "Chagres: could not free memory that was collected", e);
            }
            BYTES.addAndGet(-weight(block));
            RELEASES.incrementAndGet();
        });
        long threshold = NEXT_COLLECTION_AT.get();
        if (BYTES.addAndGet(weight(block)) > threshold && NEXT_COLLECTION_AT.compareAndSet(threshold, Long.MAX_VALUE)) {
            try {
                collect();
            } finally {
                NEXT_COLLECTION_AT.set(Math.max(FIRST_COLLECTION_AT, 2 * BYTES.get()));
            }
        }
        return view;
    }

    /** A small block counts for more than its bytes, since the cleaner's time and the heap go by the number of blocks. */
    private static long weight(Block block) {
        return Math.max(block.size(), MIN_WEIGHT);
    }

    /** Runs the collector, waits until its cleaner falls quiet, and tells whether that freed anything. */
    public static boolean collect() {
        if (BYTES.get() == 0) {
            return false;
        }
        long start = RELEASES.get();
        System.gc();
        long seen = start;
        for (int pause = 0; pause < PAUSES_BEFORE_GIVING_UP; pause++) {
            LockSupport.parkNanos(PAUSE_NANOS);
            long now = RELEASES.get();
            if (now != start && now == seen) {
                break;
            }
            seen = now;
        }
        return RELEASES.get() != start;
    }
}
