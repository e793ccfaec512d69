package io.chagres.verbs;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * The unfinished requests of one send or receive queue, oldest first. A device finishes them in order, so
 * one completion also retires the unsignaled requests before it.
 *
 * <p>It has one producer, under the queue pair's post lock, and one consumer, under the completion queue's
 * lock.
 */
final class WorkQueue {
    private static final VarHandle HEAD = field("head");
    private static final VarHandle TAIL = field("tail");

    private final QueuePair owner;
    private final int depth;
    private final int mask;
    private final long[] ids;
    private final long[] lengths;
    private final Opcode[] opcodes;
    private final boolean[] reported;
    private final @Nullable MemoryRegion[] regions;

    // Both count requests for ever, and wrap.
    private volatile int head;
    private volatile int tail;

    WorkQueue(QueuePair owner, int depth) {
        this.owner = owner;
        this.depth = depth;
        int slots = Integer.highestOneBit(2 * depth - 1);
        mask = slots - 1;
        ids = new long[slots];
        lengths = new long[slots];
        opcodes = new Opcode[slots];
        reported = new boolean[slots];
        regions = new MemoryRegion[slots];
    }

    private static VarHandle field(String name) {
        try {
            return MethodHandles.lookup().findVarHandle(WorkQueue.class, name, int.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(name, e);
        }
    }

    int depth() {
        return depth;
    }

    int space() {
        int posted = tail; // First, so that a bystander never sees less than no room.
        return Math.min(depth, depth - (posted - head));
    }

    /** Records a request before it is posted, since it may complete at once, and gives its sequence number. */
    int add(long id, Opcode opcode, long length, @Nullable MemoryRegion held, boolean report) {
        int sequence = tail;
        int slot = sequence & mask;
        ids[slot] = id;
        opcodes[slot] = opcode;
        lengths[slot] = length;
        reported[slot] = report;
        regions[slot] = held;
        TAIL.setRelease(this, sequence + 1);
        return sequence;
    }

    /** Takes back the request just added, which the device refused. */
    void removeLast() {
        int sequence = tail - 1;
        release(sequence & mask);
        TAIL.setRelease(this, sequence);
    }

    boolean isEmpty() {
        return head == tail;
    }

    int oldest() {
        return head;
    }

    /** Retires every request up to {@code sequence}, and appends that one to {@code out} if it is to be reported. */
    void complete(int sequence, CompletionStatus status, long receivedBytes, int vendorError, Completions out) {
        int first = head;
        if (Integer.compareUnsigned(sequence - first, tail - first) >= 0) {
            return; // Some drivers flush a request that they have already reported.
        }
        int slot = sequence & mask;
        boolean succeeded = status == CompletionStatus.SUCCESS;
        if (reported[slot] || !succeeded) {
            Completions.Entry entry = out.append();
            entry.queuePair = owner;
            entry.id = ids[slot];
            entry.opcode = opcodes[slot];
            entry.status = status;
            entry.length = !succeeded ? 0 : entry.opcode == Opcode.RECEIVE ? receivedBytes : lengths[slot];
            entry.vendorError = succeeded ? 0 : vendorError;
        }
        for (int done = first; done != sequence + 1; done++) {
            release(done & mask);
        }
        HEAD.setRelease(this, sequence + 1);
    }

    private void release(int slot) {
        MemoryRegion region = regions[slot];
        if (region != null) {
            regions[slot] = null;
            region.release();
        }
    }
}
