package io.chagres.transport.internal.verbs;

import io.chagres.transport.internal.link.Lane;
import io.chagres.transport.internal.link.Wire;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Queue;

/**
 * A lane over SENDs of the group's slots. A slot is sent only on a credit, which stands for room on the peer's heap,
 * so a reader that stalls holds back its own sender and nobody else. Guarded by the group's lock.
 */
final class SlotLane implements Lane {
    private static final int BODY_BYTES = QueueGroup.SLOT_BYTES - VerbsQueue.HEADER_BYTES;

    final Wakeup readable = new Wakeup();
    final Wakeup writable = new Wakeup();

    private final VerbsQueue queue;
    private final QueueGroup group;
    private final int type;
    private final int window;

    /** What has come and has not been read to its end, and what may be used again for that. */
    private final Queue<Arrival> arrived = new ArrayDeque<>();

    private final Deque<Arrival> spare = new ArrayDeque<>();

    /** The slot that is being filled. It already has its credit, so flushing never waits. */
    private int open = QueueGroup.NO_SLOT;

    private int filled;

    /** Whether the lane failed with an open slot, which the flush that follows must report. */
    private boolean lostBytes;

    private int credits;

    /** The arrivals that have been read without the peer's being told. */
    private int owed;

    private static final class Arrival {
        final MemorySegment bytes = MemorySegment.ofArray(new byte[BODY_BYTES]);
        int position;
        int length;

        /** The length of the range that follows these bytes in chunks, or 0. */
        long offer;
    }

    SlotLane(VerbsQueue queue, QueueGroup group, int type, int window) {
        this.queue = queue;
        this.group = group;
        this.type = type;
        this.window = window;
        credits = window;
    }

    @Override
    public long read(MemorySegment destination, long offset, long length) throws IOException {
        readable.clear();
        return readArrived(destination, offset, length);
    }

    /** Like a read, for a caller who has cleared the wake-up. It stops at an offer. */
    long readArrived(MemorySegment destination, long offset, long length) throws IOException {
        group.lock.lock();
        try {
            if (arrived.isEmpty()) {
                group.poll();
            }
            if (arrived.isEmpty()) {
                queue.checkWorking();
            }
            long done = 0;
            for (Arrival first; done < length && (first = arrived.peek()) != null; ) {
                int piece = (int) Math.min(length - done, first.length - first.position);
                MemorySegment.copy(first.bytes, first.position, destination, offset + done, piece);
                done += piece;
                first.position += piece;
                if (first.position < first.length || first.offer > 0) {
                    break;
                }
                recycleFirst();
            }
            return done;
        } finally {
            group.lock.unlock();
        }
    }

    /** The length of the range that comes next in chunks, or 0 if something else does. */
    long takeOffer() {
        group.lock.lock();
        try {
            Arrival first = arrived.peek();
            if (first == null || first.position < first.length) {
                return 0;
            }
            long offer = first.offer;
            recycleFirst();
            return offer;
        } finally {
            group.lock.unlock();
        }
    }

    private void recycleFirst() {
        spare.push(arrived.remove());
        owed++;
        queue.signal();
    }

    @Override
    public long write(MemorySegment source, long offset, long length) throws IOException {
        writable.clear();
        return writeSlots(source, offset, length);
    }

    /** Like a write, for a caller who has cleared the wake-up. */
    long writeSlots(MemorySegment source, long offset, long length) throws IOException {
        group.lock.lock();
        try {
            long done = 0;
            while (done < length && openSlot()) {
                int piece = (int) Math.min(length - done, QueueGroup.SLOT_BYTES - filled);
                MemorySegment.copy(source, offset + done, group.slots, QueueGroup.offset(open) + filled, piece);
                done += piece;
                filled += piece;
                if (filled == QueueGroup.SLOT_BYTES) {
                    sendOpen(type);
                }
            }
            return done;
        } finally {
            group.lock.unlock();
        }
    }

    /** Says that so many bytes follow in chunks. Returns false if there is no room to say it yet. */
    boolean offer(long length) throws IOException {
        group.lock.lock();
        try {
            if (open != QueueGroup.NO_SLOT && filled + Long.BYTES > QueueGroup.SLOT_BYTES) {
                sendOpen(type);
            }
            if (!openSlot()) {
                return false;
            }
            group.slots.set(Wire.LONG, QueueGroup.offset(open) + filled, length);
            filled += Long.BYTES;
            sendOpen(VerbsQueue.OFFER);
            return true;
        } finally {
            group.lock.unlock();
        }
    }

    /** Returns whether a slot is open. */
    private boolean openSlot() throws IOException {
        if (open == QueueGroup.NO_SLOT && !hasRoom()) {
            group.poll();
        }
        queue.checkWorking();
        if (open == QueueGroup.NO_SLOT && hasRoom()) {
            credits--;
            open = queue.takeSendSlot();
            filled = VerbsQueue.HEADER_BYTES;
        }
        return open != QueueGroup.NO_SLOT;
    }

    private boolean hasRoom() {
        return credits > 0 && queue.hasSendSlot();
    }

    @Override
    public boolean flush() throws IOException {
        group.lock.lock();
        try {
            if (open != QueueGroup.NO_SLOT) {
                sendOpen(type);
            } else if (lostBytes) {
                queue.checkWorking();
            }
            return true;
        } finally {
            group.lock.unlock();
        }
    }

    private void sendOpen(int as) throws IOException {
        int slot = open;
        open = QueueGroup.NO_SLOT;
        queue.send(slot, as, filled);
        queue.checkWorking();
    }

    @Override
    public void whenReadable(Runnable action) {
        readable.await(action);
    }

    @Override
    public void whenWritable(Runnable action) {
        writable.await(action);
    }

    // The rest is for the queue, which holds the lock.

    void deliver(long at, int length, long offer) throws ProtocolException {
        if (arrived.size() + owed == window) {
            throw new ProtocolException("it sent without a credit");
        }
        if (offer < 0 || (length == 0 && offer == 0)) {
            throw new ProtocolException("it sent a slot with nothing in it");
        }
        Arrival next = spare.isEmpty() ? new Arrival() : spare.pop();
        MemorySegment.copy(group.slots, at, next.bytes, 0, length);
        next.position = 0;
        next.length = length;
        next.offer = offer;
        arrived.add(next);
        readable.run();
    }

    void credit(int granted) throws ProtocolException {
        if (granted < 0 || credits + granted > window) {
            throw new ProtocolException("it returned credits that it never had");
        }
        if (granted > 0) {
            credits += granted;
            writable.run();
        }
    }

    /** Whether the peer is owed enough for a SEND that says nothing else. */
    boolean owesMuch() {
        return owed >= window / 2;
    }

    byte settle() {
        int settled = owed;
        owed = 0;
        return (byte) settled;
    }

    void stop() {
        if (open != QueueGroup.NO_SLOT) {
            queue.giveSendSlot(open);
            open = QueueGroup.NO_SLOT;
            lostBytes = true;
        }
        readable.run();
        writable.run();
    }
}
