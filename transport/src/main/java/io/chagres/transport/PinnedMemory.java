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

    /** The count that the limit applies to. Its monitor guards the accounts too. */
    private static final class Total {
        final List<Runnable> waiting = new ArrayList<>();
        long used;
    }

    final long limit;

    private final Total total;
    private volatile long live;
    private volatile long peak;

    PinnedMemory(long limit) {
        this(limit, new Total());
    }

    private PinnedMemory(long limit, Total total) {
        this.limit = limit;
        this.total = total;
    }

    /** Another account under the same limit, with its own {@link #live} and {@link #peak}. */
    PinnedMemory newAccount() {
        return new PinnedMemory(limit, total);
    }

    long live() {
        return live;
    }

    long peak() {
        return peak;
    }

    /** The kernel pins whole pages, and counts a page again for each registration. */
    static long cost(MemorySegment bytes) {
        return Math.ceilDiv(bytes.address() % PAGE + bytes.byteSize(), PAGE) * PAGE;
    }

    private long room(Use use) {
        return limit / 8 * use.eighths - total.used;
    }

    private void add(long cost) {
        long now = live + cost;
        total.used += cost;
        peak = Math.max(peak, now);
        live = now;
    }

    boolean tryTake(long cost, Use use) {
        synchronized (total) {
            if (cost > room(use)) {
                return false;
            }
            add(cost);
            return true;
        }
    }

    /** Takes what can be spared for the start of a segment. If that is too little, it runs {@code retry} later. */
    @Nullable
    Window tryTakeWindow(MemorySegment bytes, Use use, @Nullable Runnable retry) {
        synchronized (total) {
            long most = Math.min(Math.min(limit / 8, LARGEST_WINDOW), room(use) - 2 * PAGE);
            if (most < Math.min(bytes.byteSize(), SMALLEST_WINDOW)) {
                if (retry != null && !total.waiting.contains(retry)) {
                    total.waiting.add(retry);
                }
                return null;
            }
            MemorySegment window = bytes.asSlice(0, Math.min(bytes.byteSize(), most));
            add(cost(window));
            return new Window(window, cost(window));
        }
    }

    /** Gives bytes back, perhaps none, and has everybody who was refused try again. */
    void give(long cost) {
        synchronized (total) {
            add(-cost);
            total.waiting.forEach(Runnable::run);
            total.waiting.clear();
        }
    }
}
