package io.chagres.transport;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Counts pinned bytes against a limit. The longer a use holds its bytes, the sooner it is refused, so
 * some are always left for transfers, which wait for nothing but the device. Any thread may call.
 */
final class PinnedMemory {
    static final long LEAST = 256 << 10;

    private static final long PAGE = 4096;
    private static final long SMALLEST_WINDOW = 16 << 10;
    private static final long LARGEST_WINDOW = 16 << 20;

    /** Each use may bring the total up to so many eighths of the limit. */
    enum Use {
        EXPOSED(4),
        CONNECTION(6),
        LEASE(7),
        TRANSFER(8);

        private final int eighths;

        Use(int eighths) {
            this.eighths = eighths;
        }
    }

    /** The start of a segment that may be pinned, and what to {@link #give} back afterwards. */
    record Window(MemorySegment bytes, long cost) {}

    final long limit;

    private final List<Runnable> waiting = new ArrayList<>();
    private long used;

    PinnedMemory(long limit) {
        this.limit = limit;
    }

    /** The kernel pins whole pages, and counts a page again for each registration. */
    static long cost(MemorySegment bytes) {
        return Math.ceilDiv(bytes.address() % PAGE + bytes.byteSize(), PAGE) * PAGE;
    }

    private long room(Use use) {
        return limit / 8 * use.eighths - used;
    }

    synchronized boolean tryTake(long cost, Use use) {
        if (cost > room(use)) {
            return false;
        }
        used += cost;
        return true;
    }

    /** Takes what can be spared for the start of a segment. If that is too little, it runs {@code retry} later. */
    synchronized @Nullable Window tryTakeWindow(MemorySegment bytes, Use use, @Nullable Runnable retry) {
        long most = Math.min(Math.min(limit / 8, LARGEST_WINDOW), room(use) - 2 * PAGE);
        if (most < Math.min(bytes.byteSize(), SMALLEST_WINDOW)) {
            if (retry != null && !waiting.contains(retry)) {
                waiting.add(retry);
            }
            return null;
        }
        MemorySegment window = bytes.asSlice(0, Math.min(bytes.byteSize(), most));
        used += cost(window);
        return new Window(window, cost(window));
    }

    /** Gives bytes back, perhaps none, and has everybody who was refused try again. */
    synchronized void give(long cost) {
        used -= cost;
        waiting.forEach(Runnable::run);
        waiting.clear();
    }
}
