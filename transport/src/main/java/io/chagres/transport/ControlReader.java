package io.chagres.transport;

import io.chagres.transport.internal.link.Lane;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * The incoming half of the control lane: it serves the peer's requests and completes ours. It trusts
 * no number that it reads, and allocates nothing on a length's word. Guarded by the lane's lock.
 */
final class ControlReader {
    /** Takes the bytes of refused writes. Nothing reads it. */
    private static final MemorySegment SINK = MemorySegment.ofArray(new byte[Lane.SMALL]);

    private final Lane lane;
    private final ControlWriter writer;
    private final Exports exports;
    private final Queue<Request> unanswered;

    private final MemorySegment header = MemorySegment.ofArray(new byte[Frame.BYTES]);
    private final Frame incoming = new Frame();
    private final Payload reused = new Payload();
    private long headerRead;

    /** The payload that is coming in, if any. */
    private @Nullable Payload payload;

    private long payloadRead;

    /** The bytes of a write, which is owed {@code reply}, or else those that one of our reads asked for. */
    private static final class Payload {
        long length;

        @Nullable
        MemorySegment destination;

        long offset;
        Exports.@Nullable Export export;

        @Nullable
        Frame reply;
    }

    ControlReader(Lane lane, ControlWriter writer, Exports exports, Queue<Request> unanswered) {
        this.lane = lane;
        this.writer = writer;
        this.exports = exports;
        this.unanswered = unanswered;
    }

    boolean isMidway() {
        return payload != null;
    }

    /** Reads once, and returns how many bytes came. */
    long advance() throws IOException {
        long count;
        if (payload != null) {
            count = readPayload(payload);
        } else {
            count = lane.read(header, headerRead, Frame.BYTES - headerRead);
            headerRead += count;
            if (headerRead == Frame.BYTES) {
                headerRead = 0;
                incoming.readFrom(header);
                dispatch(incoming);
            }
        }
        if (payload != null && payloadRead == payload.length) {
            if (payload.reply != null) {
                writer.reply(payload.reply, payload.export);
            }
            payload = null;
            payloadRead = 0;
        }
        return count;
    }

    private long readPayload(Payload coming) throws IOException {
        long left = coming.length - payloadRead;
        MemorySegment destination = coming.destination;
        long count = destination == null || (coming.export != null && coming.export.revoked)
                ? lane.read(SINK, 0, Math.min(left, SINK.byteSize()))
                : lane.read(destination, coming.offset + payloadRead, left);
        payloadRead += count;
        return count;
    }

    private void dispatch(Frame frame) throws ProtocolException {
        switch (frame.type()) {
            case Frame.READ -> serveRead(frame);
            case Frame.WRITE -> serveWrite(frame);
            case Frame.LEASE -> serveLease(frame);
            case Frame.RELEASE -> writer.reply(exports.release(frame), null);
            case Frame.ATTACH -> writer.reply(exports.attach(frame), null);
            case Frame.DATA -> takeData(frame);
            case Frame.REPLY -> takeReply(frame);
            default -> throw new ProtocolException("it sent a frame of the unknown type " + frame.type());
        }
    }

    private void serveRead(Frame frame) throws ProtocolException {
        checkLength(frame);
        Exports.Export export = exports.find(frame);
        int code = Exports.judge(export, frame, Access.READ_ONLY);
        if (export != null && code == Frame.OK) {
            writer.data(export, frame.offset(), frame.length());
        }
        writer.reply(Frame.reply(code), export);
    }

    private void serveWrite(Frame frame) throws ProtocolException {
        checkLength(frame);
        Exports.Export export = exports.find(frame);
        int code = Exports.judge(export, frame, Access.WRITE_ONLY);
        MemorySegment destination = export != null && code == Frame.OK ? export.bytes : null;
        expect(frame.length(), destination, frame.offset(), export, Frame.reply(code));
    }

    private void expect(
            long length,
            @Nullable MemorySegment destination,
            long offset,
            Exports.@Nullable Export export,
            @Nullable Frame reply) {
        reused.length = length;
        reused.destination = destination;
        reused.offset = offset;
        reused.export = export;
        reused.reply = reply;
        payload = reused;
    }

    private static void checkLength(Frame frame) throws ProtocolException {
        if (frame.length() < 0 || frame.length() > Frame.MAX_PAYLOAD) {
            throw new ProtocolException(
                    "it asked to move " + frame.length() + " bytes at once; the limit is " + Frame.MAX_PAYLOAD);
        }
    }

    private void serveLease(Frame frame) throws ProtocolException {
        Access wanted = Access.ofCode(frame.code());
        if (wanted == null) {
            throw new ProtocolException("it asked for the unknown access " + frame.code());
        }
        writer.reply(exports.lease(frame, wanted), null);
    }

    private void takeData(Frame frame) throws ProtocolException {
        Request request = oldest();
        if (request.frame.type() != Frame.READ || request.filled || frame.length() != request.frame.length()) {
            throw new ProtocolException("it sent " + frame.length() + " bytes that were not asked for");
        }
        request.filled = true;
        expect(frame.length(), request.payload, request.payloadOffset, null, null);
    }

    private void takeReply(Frame frame) throws ProtocolException {
        Request request = oldest();
        if (frame.code() == Frame.OK && request.frame.type() == Frame.READ && !request.filled) {
            throw new ProtocolException("it answered a read without its bytes");
        }
        unanswered.remove();
        request.reply.set(frame);
        request.answered = true;
        request.waiter.run();
    }

    private Request oldest() throws ProtocolException {
        Request request = unanswered.peek();
        if (request == null || !request.sent) {
            throw new ProtocolException("it answered a request that was not made");
        }
        return request;
    }
}
