package io.chagres.verbs;

import io.chagres.verbs.internal.sync.Resource;
import io.chagres.verbs.internal.sync.SpinLock;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The unfinished requests of one send or receive queue, each in a slot. A device finishes a queue pair's
 * requests in order, so their slots are a ring, and one completion also retires the unsignaled requests
 * before it. Those of a shared receive queue finish in any order, so there the ring lists the free slots.
 *
 * <p>It has one producer, under the post lock, and one consumer, under the completion queue's lock. The
 * producer fills slots and publishes them before it posts, since a request may complete at once.
 */
final class WorkQueue {
    private static final VarHandle HEAD = field("head");
    private static final VarHandle TAIL = field("tail");
    private static final Opcode[] OPCODES = Opcode.values();

    /** Held by the producer. It comes before the completion queue's lock. */
    final SpinLock postLock = new SpinLock();

    private final @Nullable QueuePair owner;
    private final CompletionQueue completions;
    private final int depth;
    private final int mask;
    private final int buffers;
    private final long[] ids;
    private final long[] lengths;
    private final byte[] opcodes;
    private final boolean[] reported;
    private final int @Nullable [] freeSlots;
    private long idPrefix;
    private volatile boolean detached;

    /** Each slot's regions. They stay after the request, until they are replaced or closed. */
    private final @Nullable MemoryRegion[] regions;

    private final int[] regionCounts;
    private @Nullable MemoryRegion lastRegion;

    /** Which of those regions were closed under an unfinished request, and how many. The consumer releases them. */
    private final boolean[] held;

    private int heldCount;

    // Both count requests for ever, and wrap.
    private volatile int head;
    private volatile int tail;

    /** A queue with no owner is a shared one. */
    WorkQueue(@Nullable QueuePair owner, CompletionQueue completions, int depth, int buffers) {
        this.owner = owner;
        this.completions = completions;
        this.depth = depth;
        this.buffers = buffers;
        int slots = Math.max(1, Integer.highestOneBit(2 * depth - 1));
        mask = slots - 1;
        ids = new long[slots];
        lengths = new long[slots];
        opcodes = new byte[slots];
        reported = new boolean[slots];
        regions = new MemoryRegion[Math.multiplyExact(slots, buffers)];
        regionCounts = new int[slots];
        held = new boolean[regions.length];
        int[] free = owner == null ? new int[slots] : null;
        for (int i = 0; free != null && i < depth; i++) {
            free[i] = i;
        }
        freeSlots = free;
    }

    private static VarHandle field(String name) {
        try {
            return MethodHandles.lookup().findVarHandle(WorkQueue.class, name, int.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(name, e);
        }
    }

    /** Takes the queue's index in its completion queue, which is the high half of each native request id. */
    void attachedAt(int index) {
        idPrefix = (long) index << Integer.SIZE;
    }

    int depth() {
        return depth;
    }

    /** The most regions that one request may use. */
    int buffers() {
        return buffers;
    }

    boolean isShared() {
        return freeSlots != null;
    }

    int space() {
        int posted = tail; // First, so that a bystander never sees less than no room.
        return Math.min(depth, depth - (posted - head));
    }

    void checkRoom(String operation, Resource resource, int requests) {
        resource.checkOpen(operation);
        if (depth - (tail - head) < requests) {
            throw full(operation, resource, requests);
        }
    }

    private IllegalStateException full(String operation, Resource resource, int requests) {
        return new IllegalStateException(operation + ": " + resource + " already has " + (depth - space())
                + " unfinished requests" + (requests == 1 ? "" : " of " + depth + ", and the chain has " + requests)
                + "; poll for completions first, or raise the depth");
    }

    /** The number of the request that is {@code ahead} after the next one. Masked, it is the slot. */
    int ticket(int ahead) {
        return freeSlots == null ? tail + ahead : freeSlots[(tail + ahead) & mask];
    }

    /** Fills a slot and gives its native id. */
    @SuppressWarnings("EnumOrdinal") // Storing a byte spares the collector's barrier on every post.
    long fill(int ticket, long id, Opcode opcode, long length, int regionCount, boolean report) {
        int slot = ticket & mask;
        regionCounts[slot] = regionCount;
        ids[slot] = id;
        opcodes[slot] = (byte) opcode.ordinal();
        lengths[slot] = length;
        reported[slot] = report;
        return idPrefix | Integer.toUnsignedLong(ticket);
    }

    /** Notes a region of a request that is being filled, and checks that it is open. Buffers count from 0. */
    @SuppressWarnings("ReferenceEquality") // A store that changes nothing still pays the collector's barrier.
    void use(String operation, int ticket, int buffer, MemoryRegion region) {
        if (region != lastRegion) {
            region.usedBy(this);
        }
        region.checkOpen(operation);
        if (region != lastRegion) { // Only after the check, so that a closed region is never kept.
            lastRegion = region;
        }
        int at = (ticket & mask) * buffers + buffer;
        if (regions[at] != region) {
            regions[at] = region;
        }
    }

    /** Makes the unfinished requests on a closing region hold its memory, and forgets the region everywhere else. */
    void holdUnfinished(MemoryRegion region) {
        postLock.lock();
        completions.lock();
        try {
            lastRegion = null;
            for (int at = 0; at < regions.length; at++) {
                if (!region.equals(regions[at])) {
                    continue;
                }
                int slot = at / buffers;
                if (isUnfinished(slot) && at % buffers < regionCounts[slot]) {
                    region.hold();
                    held[at] = true;
                    heldCount++;
                } else {
                    regions[at] = null;
                }
            }
        } finally {
            postLock.unlock();
            completions.unlock();
        }
    }

    private boolean isUnfinished(int slot) {
        return freeSlots == null ? ((slot - head) & mask) < tail - head : reported[slot];
    }

    /** Whether the queue has been flushed for good. */
    boolean isDetached() {
        return detached;
    }

    void publish(int count) {
        TAIL.setRelease(this, tail + count);
    }

    /** Empties the next slots, which were filled but not published. */
    void abandon(int count) {
        for (int i = 0; i < count; i++) {
            reported[ticket(i) & mask] = false;
        }
    }

    /** Takes back the requests last published, which the device refused. */
    void retract(int count) {
        publish(-count);
        abandon(count);
    }

    /**
     * Retires a request and all that must have finished before it. If it is to be reported, appends it to
     * {@code out} with what was known at the post, and returns the entry for the device's details.
     */
    Completions.@Nullable Entry complete(int ticket, CompletionStatus status, Completions out) {
        int first = head;
        int slot = ticket & mask;
        int posted = tail;
        if (freeSlots == null ? Integer.compareUnsigned(ticket - first, posted - first) >= 0 : !reported[slot]) {
            return null; // Some drivers flush a request that they have already reported.
        }
        boolean succeeded = status == CompletionStatus.SUCCESS;
        Completions.Entry entry = null;
        if (reported[slot] || !succeeded) {
            entry = out.append();
            entry.set(owner, ids[slot], OPCODES[opcodes[slot]], status, succeeded ? lengths[slot] : 0);
        }
        if (freeSlots == null) {
            for (int done = first; heldCount > 0 && done != ticket + 1; done++) {
                release(done & mask);
            }
            HEAD.setRelease(this, ticket + 1);
        } else {
            reported[slot] = false;
            release(slot);
            freeSlots[(first + depth) & mask] = slot;
            HEAD.setRelease(this, first + 1);
        }
        return entry;
    }

    /** Ends every request of a queue that the device has let go of. A queue pair's go to the backlog. */
    void flush(Completions transit, Backlog backlog) {
        if (freeSlots == null) {
            while (head != tail) {
                complete(head, CompletionStatus.WR_FLUSH_ERR, transit);
                backlog.takeAll(transit);
            }
        } else {
            for (int slot = 0; slot < depth; slot++) {
                complete(slot, CompletionStatus.WR_FLUSH_ERR, transit);
                transit.clear();
            }
        }
        detached = true;
    }

    private void release(int slot) {
        for (int at = slot * buffers; heldCount > 0 && at < (slot + 1) * buffers; at++) {
            if (held[at]) {
                completions.releaseOnUnlock(Objects.requireNonNull(regions[at]));
                regions[at] = null;
                held[at] = false;
                heldCount--;
            }
        }
    }
}
