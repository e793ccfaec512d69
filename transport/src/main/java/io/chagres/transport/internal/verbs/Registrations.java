package io.chagres.transport.internal.verbs;

import io.chagres.memory.internal.Block;
import io.chagres.memory.internal.Loan;
import io.chagres.memory.internal.Log;
import io.chagres.transport.internal.verbs.PinnedMemory.Use;
import io.chagres.verbs.Access;
import io.chagres.verbs.MemoryRegion;
import io.chagres.verbs.ProtectionDomain;
import io.chagres.verbs.VerbsException;
import io.chagres.verbs.internal.pinning.Pages;
import io.chagres.verbs.internal.pinning.UnheldRegions;
import java.lang.System.Logger.Level;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * One protection domain's cache of registrations for the local end of transfers. None has remote access, so a peer
 * can reach cached memory only while a request of ours names it. A registration stays while its block is in use or in
 * the pool, and is closed before the block returns to the system. Any thread may call.
 */
final class Registrations implements AutoCloseable {
    private static final AtomicBoolean WARNED = new AtomicBoolean();

    private final ProtectionDomain domain;
    private final PinnedMemory pinned;

    /** By address. None lies within another, so only the last that starts at or before a range can cover it. */
    private final NavigableMap<Long, Entry> entries = new TreeMap<>();

    /** This memory cannot be pinned, however long one waits. */
    static final class Refused extends Exception {
        private static final long serialVersionUID = 1;

        private Refused() {
            super(null, null, false, false);
        }
    }

    Registrations(ProtectionDomain domain, PinnedMemory pinned) {
        this.domain = domain;
        this.pinned = pinned;
    }

    /** Registered bytes, which stay allocated and registered until this is closed. For one thread at a time. */
    static final class Pin implements AutoCloseable {
        private final Entry entry;
        private final Loan loan;
        private final long address;
        private boolean closed;

        private Pin(Entry entry, Loan loan, long address) {
            this.entry = entry;
            this.loan = loan;
            this.address = address;
        }

        MemoryRegion region() {
            return entry.region;
        }

        /** Where in the region the bytes start. */
        long offset() {
            return address - entry.start;
        }

        /** How far the region reaches from there. */
        long length() {
            return entry.end - address;
        }

        @Override
        public void close() {
            if (!closed) {
                closed = true;
                entry.leave();
                loan.close();
            }
        }
    }

    private final class Entry implements PinnedMemory.Evictable {
        final MemoryRegion region;
        final long start;
        final long end;
        private final long cost;
        private Runnable onClosed = () -> {};
        private boolean cached;
        private int users = 1;

        Entry(MemoryRegion region) {
            this.region = region;
            start = region.segment().address();
            end = start + region.byteSize();
            cost = Pages.touchedBy(region.segment());
        }

        @Override
        public long cost() {
            return cost;
        }

        void leave() {
            synchronized (pinned.monitor()) {
                if (--users == 0 && cached) {
                    pinned.becameIdle(this);
                } else if (users == 0) {
                    unpin();
                }
            }
        }

        /** Takes it out of the cache. If it is in use, its last user closes it. */
        @Override
        public void evict() {
            synchronized (pinned.monitor()) {
                if (cached) {
                    cached = false;
                    entries.remove(start);
                    if (users == 0) {
                        unpin();
                    }
                }
            }
        }

        private void unpin() {
            try {
                region.close();
            } catch (VerbsException e) {
                Log.TRANSPORT.log(Level.ERROR, "could not unpin " + region, e);
            } finally {
                onClosed.run();
                pinned.evicted(this);
            }
        }
    }

    /**
     * Pins at least the first {@code least} bytes of what a transfer has yet to move, and more if it must register.
     *
     * @param written whether the device will write to the bytes
     * @return null if there is no room just now
     */
    @SuppressWarnings("MustBeClosedChecker") // The pin closes the loan.
    @Nullable
    Pin pin(MemorySegment rest, long least, boolean written, Use use) throws Refused {
        Loan loan = Loan.tryOf(rest);
        if (loan == null) {
            throw new Refused();
        }
        Entry entry = null;
        try {
            entry = find(rest.address(), least, use);
            entry = entry != null ? entry : register(loan.segment(), least, written, use);
            return entry == null ? null : new Pin(entry, loan, rest.address());
        } finally {
            if (entry == null) {
                loan.close();
            }
        }
    }

    private @Nullable Entry find(long address, long length, Use use) {
        synchronized (pinned.monitor()) {
            Map.Entry<Long, Entry> before = entries.floorEntry(address);
            Entry entry = before == null ? null : before.getValue();
            if (entry == null || entry.end < address + length || (entry.users == 0 && entry.cost > pinned.room(use))) {
                return null;
            }
            if (entry.users++ == 0) {
                pinned.becameBusy(entry);
            }
            return entry;
        }
    }

    private @Nullable Entry register(MemorySegment rest, long least, boolean written, Use use) throws Refused {
        Block block = Objects.requireNonNull(Block.containing(rest));
        MemorySegment whole = block.pinnable();
        MemorySegment bytes = take(whole, rest, least, use);
        if (bytes == null) {
            return null;
        }
        Entry entry = null;
        try {
            entry = new Entry(pinned.pinning(() -> whole != null
                    ? (MemoryRegion) UnheldRegions.register(domain, bytes)
                    : written ? domain.register(bytes, Access.LOCAL_WRITE) : domain.register(bytes)));
        } catch (VerbsException e) {
            warn(e);
            throw new Refused();
        } finally {
            if (entry == null) {
                pinned.give(Pages.touchedBy(bytes), use);
            }
        }
        if (whole != null) {
            cache(entry, block);
        }
        return entry;
    }

    /**
     * Chooses what to register, and takes its cost. While the cache has room, that is all of a small block, so that
     * every later use of it is a hit. Otherwise it is only bytes that are about to move, so a miss wastes nothing.
     */
    private @Nullable MemorySegment take(@Nullable MemorySegment whole, MemorySegment rest, long least, Use use) {
        long window = pinned.windowBytes();
        if (whole != null
                && whole.byteSize() <= window
                && Pages.touchedBy(whole) <= pinned.unused()
                && pinned.tryTake(Pages.touchedBy(whole), use)) {
            return whole;
        }
        MemorySegment from = whole == null ? rest : whole.asSlice(rest.address() - whole.address(), rest.byteSize());
        long most = Math.min(window, pinned.room(use) - 2 * Pages.BYTES);
        long length = from.byteSize() <= most ? from.byteSize() : Math.max(least, most / least * least);
        MemorySegment bytes = from.asSlice(0, length);
        return pinned.tryTake(Pages.touchedBy(bytes), use) ? bytes : null;
    }

    private void cache(Entry entry, Block block) {
        synchronized (pinned.monitor()) {
            entry.onClosed = block.pinUntilFreed(entry.end - entry.start, entry::evict);
            List<Entry> overlapped =
                    new ArrayList<>(entries.subMap(entry.start, entry.end).values());
            Map.Entry<Long, Entry> before = entries.lowerEntry(entry.start);
            if (before != null && before.getValue().end >= entry.end) {
                return; // Another thread came first, or that one is too large for this use.
            }
            overlapped.removeIf(other -> other.end > entry.end && other.start > entry.start);
            overlapped.forEach(Entry::evict);
            entries.put(entry.start, entry);
            entry.cached = true;
        }
    }

    /** Other code has used up the memlock limit, or this memory is of a sort that cannot be pinned. */
    static void warn(VerbsException refusal) {
        Level level = WARNED.getAndSet(true) ? Level.DEBUG : Level.WARNING;
        Log.TRANSPORT.log(level, "taking a slower way where memory cannot be pinned: " + refusal.getMessage(), null);
    }

    /** Closes every registration. None may be in use. */
    @Override
    public void close() {
        synchronized (pinned.monitor()) {
            List.copyOf(entries.values()).forEach(Entry::evict);
        }
    }
}
