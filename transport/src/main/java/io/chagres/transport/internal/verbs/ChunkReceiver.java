package io.chagres.transport.internal.verbs;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Receives an offered range. It posts the caller's own memory a chunk at a time and grants each to the sender, several
 * ahead, so that the wire stays full. For the receiving thread.
 */
final class ChunkReceiver {
    private final VerbsQueue queue;
    private final Pinner pinner;
    private final int chunkBytes;
    private final Queue<Chunk> granted = new ArrayDeque<>();

    /** How much of the range has not been reported as received, and how much of that has been granted. */
    private long left;

    private long posted;

    private static final class Chunk {
        final int length;

        /** Null if the bytes come in slots, because one side could not pin them. */
        Registrations.@Nullable Pin pin;

        int copied;

        Chunk(int length, Registrations.@Nullable Pin pin) {
            this.length = length;
            this.pin = pin;
        }

        void unpin() {
            if (pin != null) {
                pin.close();
                pin = null;
            }
        }
    }

    ChunkReceiver(VerbsQueue queue, SharedDomain shared, int chunkBytes) {
        this.queue = queue;
        this.chunkBytes = chunkBytes;
        pinner = new Pinner(
                shared.registrations, shared.pinned, PinnedMemory.Use.AWAITING_PEER, queue.messages.readable);
    }

    boolean isBusy() {
        return left > 0;
    }

    /** Returns whether there is anything to receive. */
    boolean begin(long length) {
        left = length;
        return isBusy();
    }

    /** Takes the rest of the caller's range, and returns how many of its bytes have been filled. */
    long advance(MemorySegment destination, long offset, long length) throws IOException {
        queue.group.poll();
        IOException failure = queue.failure();
        long done = 0;
        for (Chunk first; (first = granted.peek()) != null && hasArrived(first, destination, offset + done); ) {
            granted.remove();
            done += first.length;
            left -= first.length;
            posted -= first.length;
        }
        if (failure == null) {
            grant(destination, offset + done, Math.min(length - done, left));
        } else if (done == 0) {
            throw failure;
        }
        return done;
    }

    private boolean hasArrived(Chunk chunk, MemorySegment destination, long at) throws IOException {
        if (chunk.pin != null) {
            Integer length = queue.nextArrival();
            if (length == null) {
                return false;
            }
            chunk.unpin();
            if (length == chunk.length) {
                return true;
            }
            if (length != 0) {
                throw new ProtocolException("it sent " + length + " bytes for a chunk of " + chunk.length);
            }
        }
        for (long count = 1; count > 0 && chunk.copied < chunk.length; chunk.copied += (int) count) {
            count = queue.messages.readArrived(destination, at + chunk.copied, chunk.length - chunk.copied);
        }
        return chunk.copied == chunk.length;
    }

    private void grant(MemorySegment destination, long offset, long wanted) {
        long before = posted;
        while (posted < wanted && granted.size() < VerbsQueue.WINDOW) {
            int length = (int) Math.min(wanted - posted, chunkBytes);
            MemorySegment rest = destination.asSlice(offset + posted, wanted - posted);
            Registrations.Pin pin = pinner.pin(rest, length, true, granted.isEmpty());
            if (pin == null && !pinner.mustCopy()) {
                break;
            }
            granted.add(new Chunk(length, pin));
            posted += length;
            queue.expectChunk(pin, length);
        }
        if (posted > before) {
            queue.sendGrants();
        }
    }

    /** Lets go of the caller's memory. Only closing the queue pairs takes back what has been posted. */
    void abandon() {
        if (!granted.isEmpty()) {
            queue.fail(new IOException("a receive was given up half way"));
            granted.forEach(Chunk::unpin);
            granted.clear();
            left = 0;
        }
    }
}
