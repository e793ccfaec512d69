package io.chagres.transport.internal.verbs;

import io.chagres.memory.Scope;
import io.chagres.verbs.Access;
import io.chagres.verbs.CompletionQueue;
import io.chagres.verbs.Completions;
import io.chagres.verbs.MemoryRegion;
import io.chagres.verbs.QueuePair;
import io.chagres.verbs.SharedReceiveQueue;
import io.chagres.verbs.internal.pinning.Pages;
import io.chagres.verbs.internal.pinning.QueueBytes;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.IntStream;

/**
 * A completion queue, a shared receive queue and pinned slots for short messages, which many connections share so
 * that each costs little. No connection can keep them from the others: what arrives is copied out at once, and each
 * has one send slot of its own. Whoever polls hands each completion to its connection.
 *
 * <p>Any thread may call. The lock guards the group and all its connections' queues and lanes.
 */
final class QueueGroup implements AutoCloseable {
    static final int SLOT_BYTES = 1024;
    static final int NO_SLOT = -1;

    private static final int RECEIVE_SLOTS = 63;
    private static final int BATCH = 64;

    /** The counts are chosen so that the completion queue, whose length is a power of two, is full. */
    record Size(int connections, int spareSlots) {
        static final Size SMALL = new Size(12, 21);
        static final Size LARGE = new Size(124, 33);

        int completions() {
            return RECEIVE_SLOTS + connections * VerbsQueue.REQUESTS;
        }

        long slotBytes() {
            return (long) (RECEIVE_SLOTS + connections + spareSlots) * SLOT_BYTES;
        }

        /** The slots may straddle one more page than they fill. */
        long pinnedBytes() {
            return QueueBytes.completions(completions())
                    + QueueBytes.sharedReceives(RECEIVE_SLOTS, 1)
                    + Pages.roundUp((2L + 2L * connections) * QueueBytes.DOORBELL)
                    + Pages.roundUp(slotBytes())
                    + Pages.BYTES;
        }
    }

    final ReentrantLock lock = new ReentrantLock();
    final Size size;
    final CompletionQueue completions;
    final SharedReceiveQueue receives;
    final MemoryRegion region;
    final MemorySegment slots;

    private final Teardown teardown = new Teardown();
    private final Completions batch = new Completions(BATCH);
    private final Map<QueuePair, VerbsQueue> owners = new HashMap<>();

    /** The connections that the current batch had news for. */
    private final List<VerbsQueue> touched = new ArrayList<>();

    private final int[] freeSlots;
    private int freeCount;

    /** How many of the free slots may be borrowed. The rest are kept, one for each connection. */
    private int spare;

    private boolean closed;

    QueueGroup(SharedDomain shared, Size size) {
        this.size = size;
        freeSlots = IntStream.range(RECEIVE_SLOTS, (int) (size.slotBytes() / SLOT_BYTES))
                .toArray();
        freeCount = freeSlots.length;
        spare = size.spareSlots();
        try {
            Scope scope = Scope.openDetached("verbs connections", shared.settings.budget());
            teardown.add(scope::close);
            slots = scope.allocate(size.slotBytes());
            region = shared.domain.register(slots, Access.LOCAL_WRITE);
            teardown.add(region::close);
            CompletionQueue created = shared.device.createCompletionQueue(size.completions());
            completions = created;
            teardown.add(created::close);
            receives = shared.domain.createSharedReceiveQueue(completions, RECEIVE_SLOTS, 1);
            for (int slot = 0; slot < RECEIVE_SLOTS; slot++) {
                receives.receive(slot, region, offset(slot), SLOT_BYTES);
            }
            teardown.add(() -> shared.events.forget(created));
            shared.events.watch(completions, this::poll);
        } catch (RuntimeException | Error e) {
            teardown.run();
            throw e;
        }
    }

    static long offset(int slot) {
        return (long) slot * SLOT_BYTES;
    }

    /** Takes what the device has finished, and wakes whoever that helps. */
    void poll() {
        lock.lock();
        try {
            while (!closed && reap()) {
                // The batch was full, so there may be more.
            }
        } finally {
            lock.unlock();
        }
    }

    // The rest but for close() is for connections, which hold the lock.

    void add(QueuePair pair, VerbsQueue owner) {
        owners.put(pair, owner);
    }

    void remove(QueuePair pair) {
        owners.remove(pair);
    }

    boolean hasSpareSlot() {
        return spare > 0;
    }

    /** A connection's first slot is its own, and further ones are {@code borrowed}. */
    int takeSlot(boolean borrowed) {
        spare -= borrowed ? 1 : 0;
        return freeSlots[--freeCount];
    }

    void giveSlot(int slot, boolean borrowed) {
        spare += borrowed ? 1 : 0;
        freeSlots[freeCount++] = slot;
    }

    private boolean reap() {
        int count = 0;
        try {
            count = completions.poll(batch);
            for (int i = 0; i < count; i++) {
                dispatch(i);
            }
        } catch (RuntimeException | Error e) {
            // Completions may have been lost, so nobody must wait for them.
            closed = true;
            IOException cause = new IOException("polling for RDMA completions failed with " + e, e);
            List.copyOf(owners.values()).forEach(queue -> queue.fail(cause));
        }
        // A connection that has failed polls again as it stops, so the batch and the list must be free by then.
        while (!touched.isEmpty()) {
            touched.removeLast().afterCompletions();
        }
        return count == BATCH;
    }

    private void dispatch(int index) {
        VerbsQueue owner = owners.get(batch.queuePair(index));
        if (owner != null) {
            owner.completed(batch, index);
            if (!touched.contains(owner)) {
                touched.add(owner);
            }
        }
        long id = batch.id(index);
        if (id >= 0 && id < RECEIVE_SLOTS) {
            receives.receive(id, region, offset((int) id), SLOT_BYTES);
        }
    }

    /** Whether polling has failed, so that new connections cannot work. */
    boolean isBroken() {
        return closed;
    }

    @Override
    public void close() {
        lock.lock();
        try {
            closed = true;
        } finally {
            lock.unlock();
        }
        teardown.run();
    }
}
