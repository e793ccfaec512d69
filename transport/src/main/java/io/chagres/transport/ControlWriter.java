package io.chagres.transport;

import io.chagres.transport.internal.link.Lane;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** The outgoing half of the control lane: our requests and our answers, in turn. Guarded by the lane's lock. */
final class ControlWriter {
    /** Stands in for the rest of a region that is revoked while it is being sent. */
    private static final MemorySegment ZEROS = MemorySegment.ofArray(new byte[Lane.SMALL]);

    /** A frame and its payload, which belongs to {@code request} or to {@code source}. */
    private static final class Outgoing {
        final Frame frame = new Frame();
        MemorySegment payload = MemorySegment.NULL;
        long payloadOffset;

        @Nullable
        Request request;

        Exports.@Nullable Export source;

        long payloadLength() {
            return frame.type() == Frame.WRITE || frame.type() == Frame.DATA ? frame.length() : 0;
        }

        boolean revoked() {
            return source != null && source.revoked;
        }
    }

    private final Lane lane;
    private final Queue<Outgoing> queue = new ArrayDeque<>();
    private final Queue<Outgoing> spare = new ArrayDeque<>();
    private final MemorySegment header = MemorySegment.ofArray(new byte[Frame.BYTES]);

    /** How much of the first in the queue the lane has taken, header included. */
    private long position;

    private int repliesOwed;

    ControlWriter(Lane lane) {
        this.lane = lane;
    }

    void request(Request request) {
        Outgoing next = enqueue(request.payload, request.payloadOffset, request, null);
        next.frame.set(request.frame);
    }

    void data(Exports.Export source, long offset, long length) {
        enqueue(source.bytes, offset, null, source).frame.set(Frame.DATA, 0, 0, 0, 0, length);
    }

    /** Queues a reply, which turns into a refusal if {@code source} is revoked before it leaves. */
    void reply(Frame reply, Exports.@Nullable Export source) throws ProtocolException {
        if (++repliesOwed > Frame.MAX_REQUESTS) {
            throw new ProtocolException("it has more than " + Frame.MAX_REQUESTS + " requests unanswered");
        }
        enqueue(MemorySegment.NULL, 0, null, source).frame.set(reply);
    }

    private Outgoing enqueue(
            MemorySegment payload, long offset, @Nullable Request request, Exports.@Nullable Export source) {
        Outgoing next = spare.isEmpty() ? new Outgoing() : spare.remove();
        next.payload = payload;
        next.payloadOffset = offset;
        next.request = request;
        next.source = source;
        queue.add(next);
        return next;
    }

    /** Writes once, and returns how many bytes the lane took. */
    long advance() throws IOException {
        Outgoing next = queue.peek();
        if (next == null) {
            return 0;
        }
        boolean reply = next.frame.type() == Frame.REPLY;
        long total = Frame.BYTES + next.payloadLength();
        if (position == 0) {
            (reply && next.revoked() ? Frame.reply(Frame.REVOKED) : next.frame).writeTo(header);
        }
        long count;
        if (position < Frame.BYTES) {
            count = lane.write(header, position, Frame.BYTES - position);
        } else if (next.revoked()) {
            count = lane.write(ZEROS, 0, Math.min(total - position, ZEROS.byteSize()));
        } else {
            count = lane.write(next.payload, next.payloadOffset + position - Frame.BYTES, total - position);
        }
        position += count;
        if (position == total) {
            spare.add(queue.remove());
            position = 0;
            if (reply) {
                repliesOwed--;
            } else if (next.request != null) {
                next.request.sent = true;
            }
        }
        return count;
    }

    /** Returns whether everything that was queued has left. */
    boolean flush() throws IOException {
        return queue.isEmpty() && lane.flush();
    }
}
