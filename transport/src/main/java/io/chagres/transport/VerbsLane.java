package io.chagres.transport;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;

/**
 * A lane over SENDs. Bytes are copied through the queue's slots, and a slot is sent only on a credit,
 * which stands for a receive that the peer has posted for this lane. Guarded by the queue's lock.
 */
final class VerbsLane implements Lane {
    private static final int NONE = -1;

    private final VerbsQueue queue;
    private final int number;
    private final int window;

    /** The received slots that have not been read to their end, as a ring, and where each ends. */
    private final int[] arrived;

    private final int[] ends;
    private int first;
    private int count;
    private int readPosition = VerbsQueue.HEADER_BYTES;

    /** The slot that is being filled. It already has its credit, so flushing never waits. */
    private int open = NONE;

    private int writePosition;
    private int credits;

    /** The receives that have been posted again without the peer's being told. */
    private int owed;

    private @Nullable Runnable reader;
    private @Nullable Runnable writer;

    VerbsLane(VerbsQueue queue, int number, int window) {
        this.queue = queue;
        this.number = number;
        this.window = window;
        arrived = new int[window];
        ends = new int[window];
        credits = window;
    }

    @Override
    public long read(MemorySegment destination, long offset, long length) throws IOException {
        queue.lock.lock();
        try {
            if (count == 0) {
                queue.poll();
            }
            if (count == 0) {
                queue.checkWorking();
            }
            long done = 0;
            while (count > 0 && done < length) {
                int piece = (int) Math.min(length - done, ends[first] - readPosition);
                long from = VerbsQueue.offset(arrived[first]) + readPosition;
                MemorySegment.copy(queue.slots, from, destination, offset + done, piece);
                done += piece;
                readPosition += piece;
                if (readPosition == ends[first]) {
                    recycleFirst();
                }
            }
            return done;
        } finally {
            queue.lock.unlock();
        }
    }

    private void recycleFirst() {
        int slot = arrived[first];
        first = (first + 1) % window;
        count--;
        readPosition = VerbsQueue.HEADER_BYTES;
        owed++;
        queue.repost(slot);
        queue.returnCredits();
    }

    @Override
    public long write(MemorySegment source, long offset, long length) throws IOException {
        queue.lock.lock();
        try {
            if (!hasRoom()) {
                queue.poll();
            }
            queue.checkWorking();
            long done = 0;
            while (done < length && hasRoom()) {
                if (open == NONE) {
                    credits--;
                    open = queue.takeSendSlot();
                    writePosition = VerbsQueue.HEADER_BYTES;
                }
                int piece = (int) Math.min(length - done, VerbsQueue.SLOT_BYTES - writePosition);
                MemorySegment.copy(source, offset + done, queue.slots, VerbsQueue.offset(open) + writePosition, piece);
                done += piece;
                writePosition += piece;
                if (writePosition == VerbsQueue.SLOT_BYTES) {
                    sendOpen();
                }
            }
            return done;
        } finally {
            queue.lock.unlock();
        }
    }

    private boolean hasRoom() {
        return open != NONE || (credits > 0 && queue.hasSendSlot());
    }

    @Override
    public boolean flush() throws IOException {
        queue.lock.lock();
        try {
            if (open != NONE) {
                sendOpen();
            }
            return true;
        } finally {
            queue.lock.unlock();
        }
    }

    private void sendOpen() throws IOException {
        int slot = open;
        open = NONE;
        queue.send(slot, number, writePosition);
        queue.checkWorking();
    }

    @Override
    public void whenReadable(Runnable action) {
        queue.lock.lock();
        try {
            reader = action;
            wake();
        } finally {
            queue.lock.unlock();
        }
    }

    @Override
    public void whenWritable(Runnable action) {
        queue.lock.lock();
        try {
            writer = action;
            wake();
        } finally {
            queue.lock.unlock();
        }
    }

    // The rest is for the queue, which holds its lock.

    void wake() {
        if (reader != null && (count > 0 || queue.hasFailed())) {
            reader.run();
            reader = null;
        }
        if (writer != null && (hasRoom() || queue.hasFailed())) {
            writer.run();
            writer = null;
        }
    }

    void deliver(int slot, int end) throws ProtocolException {
        if (count + owed == window) {
            throw new ProtocolException("it sent without a credit");
        }
        int index = (first + count++) % window;
        arrived[index] = slot;
        ends[index] = end;
    }

    void credit(int granted) throws ProtocolException {
        if (granted < 0 || credits + granted > window) {
            throw new ProtocolException("it returned credits that it never had");
        }
        credits += granted;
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
}
