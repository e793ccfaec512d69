package io.chagres.transport.internal.verbs;

import io.chagres.verbs.MemlockException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Counts pinned bytes against a limit. Linux limits how much memory a process may pin, so uses that last a long time
 * stop at a share of the limit, and transfers always have the rest. Cached registrations that nobody is using count
 * as free room: the least recently used are closed when the room is needed. Any thread may call.
 */
public final class PinnedMemory {
    /** The smallest limit that leaves room for a connection and its transfers. */
    public static final long LEAST = 256 << 10;

    private static final long LARGEST_WINDOW = 16 << 20;
    private static final long LARGEST_CHUNK = 1 << 20;

    /** Each use stops at so many sixteenths of the limit. */
    enum Use {
        EXPOSED(8, true),
        CONNECTION(13, true),
        /** Memory that is held until the peer acts: a leased window, or the buffer of a receive. */
        AWAITING_PEER(14, false),
        /** Memory that waits for nothing but the device. */
        TRANSFER(16, false);

        private final int sixteenths;
        private final boolean lasting;

        Use(int sixteenths, boolean lasting) {
            this.sixteenths = sixteenths;
            this.lasting = lasting;
        }
    }

    /** A cached registration. */
    interface Evictable {
        long cost();

        /** Closes it and calls {@link #evicted}. The caller holds the monitor. */
        void evict();
    }

    /** The counts that the limit applies to. */
    private static final class Total {
        final Set<Runnable> waiting = new LinkedHashSet<>();

        /** The least recently used comes first. */
        final SequencedSet<Evictable> idle = new LinkedHashSet<>();

        long used;
        long idleBytes;
        long lasting;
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

    /** Guards all accounts under this limit, and their caches. */
    Object monitor() {
        return total;
    }

    long live() {
        return live;
    }

    long peak() {
        return peak;
    }

    /** The most that one registration for a transfer covers. */
    long windowBytes() {
        return Math.min(limit / 8, LARGEST_WINDOW);
    }

    /** The most that one SEND of a long message carries. It fits what connections leave for receives. */
    int chunkBytes() {
        return (int) Math.min(Long.highestOneBit(limit / 24), LARGEST_CHUNK);
    }

    /** Whether so many bytes could be taken once the transfers under way have ended. */
    boolean isWithinShare(long cost, Use use) {
        synchronized (total) {
            return total.lasting + cost <= share(use);
        }
    }

    private long share(Use use) {
        return limit / 16 * use.sixteenths;
    }

    /** What a use could take now. */
    long room(Use use) {
        synchronized (total) {
            long busy = total.used - total.idleBytes;
            return use.lasting ? Math.min(share(use) - total.lasting, limit - busy) : share(use) - busy;
        }
    }

    /** What could be taken without closing a cached registration. */
    long unused() {
        synchronized (total) {
            return limit - total.used;
        }
    }

    boolean tryTake(long cost, Use use) {
        synchronized (total) {
            if (cost > room(use)) {
                return false;
            }
            while (total.used + cost > limit) {
                total.idle.getFirst().evict();
            }
            add(cost);
            total.lasting += use.lasting ? cost : 0;
            return true;
        }
    }

    /** Gives bytes back, and has everybody who was refused try again. */
    void give(long cost, Use use) {
        synchronized (total) {
            add(-cost);
            total.lasting -= use.lasting ? cost : 0;
            wakeAll();
        }
    }

    private void add(long cost) {
        long now = live + cost;
        total.used += cost;
        peak = Math.max(peak, now);
        live = now;
    }

    /** Runs {@code retry}, which must take no lock, the next time that there is more room. */
    void whenRoomGrows(Runnable retry) {
        synchronized (total) {
            total.waiting.add(retry);
        }
    }

    private void wakeAll() {
        total.waiting.forEach(Runnable::run);
        total.waiting.clear();
    }

    /** Makes a call that pins. If other code has used up the kernel's limit, the cache makes way and it is repeated. */
    <T> T pinning(Supplier<T> call) {
        try {
            return call.get();
        } catch (MemlockException e) {
            synchronized (total) {
                if (total.idle.isEmpty()) {
                    throw e;
                }
                List.copyOf(total.idle).forEach(Evictable::evict);
            }
            return call.get();
        }
    }

    // The rest is for caches, which hold the monitor.

    void becameIdle(Evictable entry) {
        total.idle.add(entry);
        total.idleBytes += entry.cost();
        wakeAll();
    }

    void becameBusy(Evictable entry) {
        if (total.idle.remove(entry)) {
            total.idleBytes -= entry.cost();
        }
    }

    void evicted(Evictable entry) {
        becameBusy(entry);
        give(entry.cost(), Use.TRANSFER);
    }
}
