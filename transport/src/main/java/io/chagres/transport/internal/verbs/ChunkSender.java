package io.chagres.transport.internal.verbs;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** Sends the chunks of an offered range as the receiver grants them, several at a time. For the sending thread. */
final class ChunkSender {
    private final VerbsQueue queue;
    private final Pinner pinner;
    private final int chunkBytes;
    private final Queue<Chunk> inFlight = new ArrayDeque<>();

    /** How much of the range has not been reported as sent, and how much of that has been posted. */
    private long left;

    private long posted;
    private long sends;

    /** A grant that has been taken and not yet served, or 0. It is negative once its bytes must go in slots. */
    private int grant;

    private int copied;

    /** It has left when so many chunks have been sent. */
    private record Chunk(int length, Registrations.@Nullable Pin pin, long sends) {}

    ChunkSender(VerbsQueue queue, SharedDomain shared, int chunkBytes) {
        this.queue = queue;
        this.chunkBytes = chunkBytes;
        pinner = new Pinner(shared.registrations, shared.pinned, PinnedMemory.Use.TRANSFER, queue.messages.writable);
    }

    boolean isBusy() {
        return left > 0;
    }

    void begin(long length) {
        left = length;
    }

    /** Takes the rest of the range, and returns how many of its bytes have reached the peer. */
    long advance(MemorySegment source, long offset) throws IOException {
        queue.group.poll();
        IOException failure = queue.failure();
        long done = 0;
        do {
            for (Chunk first; (first = inFlight.peek()) != null && first.sends <= queue.chunksSent(); ) {
                drop();
                done += first.length;
                left -= first.length;
                posted -= first.length;
            }
        } while (failure == null && postNext(source, offset + done + posted));
        if (done == 0 && failure != null) {
            throw failure;
        }
        return done;
    }

    /** Returns whether it got anywhere. */
    private boolean postNext(MemorySegment source, long at) throws IOException {
        if (posted == left || inFlight.size() == VerbsQueue.WINDOW || (grant == 0 && !takeGrant())) {
            return false;
        }
        if (grant < 0) {
            return copy(source, at, -grant);
        }
        Registrations.Pin pin = pinner.pin(source.asSlice(at, left - posted), grant, false, inFlight.isEmpty());
        if (pin == null && !pinner.mustCopy()) {
            return false;
        }
        sends++;
        queue.sendChunk(pin, grant);
        if (pin == null) {
            grant = -grant;
        } else {
            served(grant, pin);
        }
        return true;
    }

    private boolean takeGrant() throws ProtocolException {
        Integer next = queue.nextGrant();
        if (next == null) {
            return false;
        }
        long length = Math.abs(next.longValue());
        if (length == 0 || length > Math.min(chunkBytes, left - posted)) {
            throw new ProtocolException("it granted a chunk of " + length + " bytes");
        }
        grant = next;
        return true;
    }

    private boolean copy(MemorySegment source, long at, int length) throws IOException {
        copied += (int) queue.messages.writeSlots(source, at + copied, length - copied);
        if (copied < length) {
            return false;
        }
        queue.messages.flush();
        served(length, null);
        return true;
    }

    private void served(int length, Registrations.@Nullable Pin pin) {
        inFlight.add(new Chunk(length, pin, sends));
        posted += length;
        grant = 0;
        copied = 0;
    }

    private void drop() {
        Registrations.Pin pin = inFlight.remove().pin;
        if (pin != null) {
            pin.close();
        }
    }

    /** Lets go of the range. Only closing the queue pairs takes back what has been posted. */
    void abandon() {
        if (isBusy()) {
            queue.fail(new IOException("a send was given up half way"));
            while (!inFlight.isEmpty()) {
                drop();
            }
            left = 0;
        }
    }
}
