package io.chagres.transport;

import io.chagres.memory.Budget;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Sends messages, one caller at a time, on that caller's thread. A message is its length and then its
 * bytes; where there is a device, a long one is its length and then regions for the receiver to read.
 */
final class Outbox {
    /** Set in the length of a message that is sent as regions. */
    static final long BY_REFERENCE = Long.MIN_VALUE;

    /** From here up, pinning a message costs less than copying it through a device's small rings. */
    private static final long BY_REFERENCE_FROM = 16 << 10;

    /** From here up, zeros fill the length's cache line: some processors copy misaligned bytes at half speed. */
    private static final long PADDED_FROM = 16 << 10;

    private static final MemorySegment PADDING = MemorySegment.ofArray(new byte[64 - Long.BYTES]);

    private final ReentrantLock lock = new ReentrantLock();
    private final MemorySegment header = MemorySegment.ofArray(new byte[RemoteRegion.BYTES]);
    private final Lane lane;
    private final boolean hasDevice;
    private final Lifecycle lifecycle;
    private final Waiter waiter;
    private final Exports exports;
    private final Budget budget;
    private final long timeout;

    /** Whether part of a message has gone to the lane, but not all. */
    private boolean midway;

    private boolean sawEnd;

    /** The receive that the same caller has under way. */
    private @Nullable Inbox meanwhile;

    Outbox(Link link, Lifecycle lifecycle, Waiter waiter, Exports exports, Budget budget, long timeout) {
        this.lane = link.messages();
        this.hasDevice = link.device() != null;
        this.lifecycle = lifecycle;
        this.waiter = waiter;
        this.exports = exports;
        this.budget = budget;
        this.timeout = timeout;
    }

    /** Sends a range, and helps {@code receive} along whenever it has to wait. */
    void send(MemorySegment message, long offset, long length, @Nullable Inbox receive) throws IOException {
        try {
            if (!lock.tryLock(timeout, TimeUnit.NANOSECONDS)) {
                throw new TimeoutException(Timeouts.describe(timeout));
            }
        } catch (InterruptedException | TimeoutException e) {
            throw lifecycle.failure("send", e, false);
        }
        try {
            lifecycle.checkOpen();
            waiter.start(timeout);
            meanwhile = receive;
            if (length <= Lane.SMALL || lane.takesDirectly(message, length)) {
                writeLength(length);
                write(message, offset, length);
                flush();
            } else {
                sendLong(message.asSlice(offset, length));
            }
        } catch (IOException | InterruptedException | TimeoutException e) {
            IOException failure = lifecycle.failure("send", e, midway);
            // It may be the receive that failed, on a connection of its own.
            lifecycle.abandon("send", "failed", midway && lifecycle.isOpen());
            throw failure;
        } catch (RuntimeException | Error e) {
            lifecycle.abandon("send", "failed", midway);
            throw e;
        } finally {
            midway = false;
            meanwhile = null;
            lock.unlock();
        }
    }

    private void sendLong(MemorySegment message) throws IOException, InterruptedException, TimeoutException {
        long length = message.byteSize();
        boolean byReference = hasDevice && length >= BY_REFERENCE_FROM;
        try (Staging staging = Staging.of(message, budget)) {
            writeLength(byReference ? length | BY_REFERENCE : length);
            for (long done = 0; done < length; ) {
                MemorySegment piece = staging.load(done);
                if (byReference) {
                    lend(piece);
                } else {
                    write(piece, 0, piece.byteSize());
                }
                done += piece.byteSize();
            }
            flush();
        }
    }

    /** Lends a message in parts, so that a long one earns new deadlines as it does on a lane. */
    private void lend(MemorySegment bytes) throws IOException, InterruptedException, TimeoutException {
        for (long done = 0; done < bytes.byteSize(); done += Frame.MAX_PAYLOAD) {
            MemorySegment part = bytes.asSlice(done, Math.min(bytes.byteSize() - done, Frame.MAX_PAYLOAD));
            Exports.Export export = exports.add(part, Access.READ_ONLY, null);
            try {
                export.remote.writeTo(header);
                write(header, 0, RemoteRegion.BYTES);
                flush();
                awaitTaken(export);
                waiter.moved(part.byteSize());
            } finally {
                exports.revoke(export.remote.id);
            }
        }
    }

    private void awaitTaken(Exports.Export export) throws IOException, InterruptedException, TimeoutException {
        while (true) {
            boolean open = lifecycle.isOpen();
            if (export.taken) {
                return;
            }
            if (!open) {
                lifecycle.checkOpen();
            }
            if (mustPark()) {
                waiter.park();
            }
        }
    }

    private void writeLength(long length) throws IOException, InterruptedException, TimeoutException {
        header.set(Wire.LONG, 0, length);
        write(header, 0, Long.BYTES);
        if (padding(length) > 0) {
            write(PADDING, 0, padding(length));
        }
    }

    /** How many zeros follow a length as it is sent. */
    static long padding(long length) {
        return length >= PADDED_FROM ? PADDING.byteSize() : 0;
    }

    private void write(MemorySegment bytes, long offset, long length)
            throws IOException, InterruptedException, TimeoutException {
        try {
            for (long done = 0; done < length; ) {
                long count = lane.write(bytes, offset + done, length - done);
                if (count == 0) {
                    awaitRoom();
                } else {
                    midway = true;
                    done += count;
                    waiter.moved(count);
                }
            }
        } finally {
            lane.withdraw();
        }
    }

    private void flush() throws IOException, InterruptedException, TimeoutException {
        while (!lane.flush()) {
            awaitRoom();
        }
    }

    private void awaitRoom() throws IOException, InterruptedException, TimeoutException {
        if (sawEnd) {
            lifecycle.checkOpen();
        }
        // The peer may have taken the last bytes and closed since the lane was asked, so it is asked once more.
        sawEnd = !lifecycle.isOpen();
        if (!sawEnd && mustPark()) {
            lane.whenWritable(waiter);
            waiter.park();
        }
    }

    private boolean mustPark() throws IOException, InterruptedException, TimeoutException {
        boolean spinning = waiter.spin();
        long received = meanwhile == null ? 0 : meanwhile.help(spinning ? null : waiter);
        if (received > 0) {
            waiter.moved(received);
        }
        return !spinning && received == 0;
    }
}
