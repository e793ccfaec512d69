package io.chagres.transport;

import io.chagres.memory.Budget;
import io.chagres.transport.internal.link.Lane;
import io.chagres.transport.internal.link.Staging;
import io.chagres.transport.internal.link.Waiter;
import io.chagres.transport.internal.link.Wire;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Receives what an {@link Outbox} sends, one caller at a time, on that caller's thread. A message that
 * nobody has asked for stays in the lane, which in time holds its sender back.
 *
 * <p>A receive is {@link #begin}, {@link #finish} and {@link #end}. Before it finishes, the caller may send, and
 * {@link #help} the receive along whenever that send has to wait.
 */
final class Inbox {
    private static final long UNKNOWN = -1;

    private final MemorySegment header = MemorySegment.ofArray(new byte[64]);
    private final Lane lane;
    private final Lifecycle lifecycle;
    private final Waiter waiter;

    private final Budget budget;
    private final long timeout;

    /** How much of the next length has come. It outlasts a call that takes none of the message. */
    private long headerRead;

    private MemorySegment buffer = MemorySegment.NULL;
    private long offset;
    private long capacity;
    private long length = UNKNOWN;
    private long done;
    private long padding;

    /** Stands in for a buffer that the lane cannot fill directly. */
    private @Nullable Staging staging;

    private MemorySegment piece = MemorySegment.NULL;
    private long pieceDone;

    Inbox(Lane lane, Lifecycle lifecycle, Waiter waiter, Budget budget, long timeout) {
        this.lane = lane;
        this.lifecycle = lifecycle;
        this.waiter = waiter;

        this.budget = budget;
        this.timeout = timeout;
    }

    /** The message has {@code patience} to begin, and the connection's timeout for the rest of it. */
    void begin(MemorySegment into, long from, long most, long patience) throws IOException {
        long left = lifecycle.receiving.enter(patience);
        buffer = into;
        offset = from;
        capacity = most;
        waiter.start(left);
    }

    /** Takes what has arrived, and returns how many bytes that was. If none, {@code sleeper} is run when more come. */
    long help(@Nullable Runnable sleeper) throws IOException {
        try {
            long moved = 0;
            while (!isComplete() && !isTooLong()) {
                long count = advance();
                if (count == 0) {
                    lifecycle.checkNotClosed();
                    if (moved == 0 && sleeper != null) {
                        lane.whenReadable(sleeper);
                    }
                    break;
                }
                moved += count;
            }
            return moved;
        } catch (IOException | InterruptedException | TimeoutException e) {
            throw failure(e);
        }
    }

    long finish() throws IOException {
        try {
            lifecycle.checkNotClosed();
            while (!isComplete()) {
                if (isTooLong()) {
                    throw new MessageTooLongException(lifecycle.peer, announced(), capacity);
                }
                if (advance() == 0 && !waiter.spin()) {
                    lane.whenReadable(waiter);
                    waiter.park();
                }
            }
            return length;
        } catch (IOException | InterruptedException | TimeoutException e) {
            throw failure(e);
        }
    }

    /** Lets go of the buffer. If the message was not taken to its end, or is lost with a failed call, this closes. */
    void end(boolean delivered) {
        try {
            lifecycle.abandon("receive", "failed", !delivered && length != UNKNOWN);
            lane.release();
            if (staging != null) {
                staging.close();
            }
        } finally {
            staging = null;
            buffer = MemorySegment.NULL;
            piece = MemorySegment.NULL;
            pieceDone = 0;
            length = UNKNOWN;
            done = 0;
            lifecycle.receiving.exit();
        }
    }

    private IOException failure(Exception stop) {
        IOException failure = lifecycle.failure("receive", stop, length != UNKNOWN);
        lifecycle.abandon("receive", "failed", stop instanceof IOException && headerRead < Long.BYTES);
        return failure;
    }

    private boolean isComplete() {
        return done == length;
    }

    private boolean isTooLong() {
        return length == UNKNOWN && headerRead == Long.BYTES && announced() > capacity;
    }

    private long announced() {
        return header.get(Wire.LONG, 0);
    }

    /** Takes one step, and returns 0 only if it has to wait for the lane. */
    private long advance() throws IOException, InterruptedException, TimeoutException {
        long count;
        if (length == UNKNOWN) {
            count = readLength();
        } else if (padding > 0) {
            count = lane.read(header, 0, Math.min(padding, header.byteSize()));
            padding -= count;
        } else if (staging == null) {
            count = lane.read(buffer, offset + done, length - done);
            done += count;
        } else {
            count = readPiece(staging);
        }
        if (count > 0) {
            waiter.moved(count);
        }
        return count;
    }

    private long readLength() throws IOException {
        if (headerRead == 0 && lane instanceof Lane.ForShortMessages whole) {
            int taken = whole.readMessage(buffer, offset, capacity);
            if (taken == Lane.ForShortMessages.NOTHING) {
                return 0;
            }
            if (taken >= 0) {
                length = taken;
                done = taken;
                return Long.BYTES + done;
            }
        }
        if (headerRead < Long.BYTES) {
            long count = lane.read(header, headerRead, Long.BYTES - headerRead);
            headerRead += count;
            if (headerRead < Long.BYTES || isTooLong()) {
                return count;
            }
        }
        long size = announced();
        if (size < 0) {
            throw new ProtocolException("it announced a message of " + size + " bytes");
        }
        if (size > Lane.SMALL && !lane.takesDirectly(buffer, size)) {
            staging = Staging.of(buffer.asSlice(offset, size), budget);
        }
        waiter.start(timeout);
        length = size;
        padding = Outbox.padding(size);
        headerRead = 0;
        return Long.BYTES;
    }

    private long readPiece(Staging through) throws IOException {
        if (pieceDone == piece.byteSize()) {
            piece = through.piece(done);
            pieceDone = 0;
        }
        long count = lane.read(piece, pieceDone, piece.byteSize() - pieceDone);
        pieceDone += count;
        if (pieceDone == piece.byteSize()) {
            through.store(done, piece);
            done += pieceDone;
        }
        return count;
    }
}
