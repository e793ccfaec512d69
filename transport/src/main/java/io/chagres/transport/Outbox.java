package io.chagres.transport;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.memory.internal.Loan;
import io.chagres.transport.internal.link.Lane;
import io.chagres.transport.internal.link.Staging;
import io.chagres.transport.internal.link.Waiter;
import io.chagres.transport.internal.link.Wire;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Sends messages, one caller at a time, on that caller's thread. A message is its length and then its bytes.
 */
final class Outbox {

    /** From here up, zeros fill the length's cache line: some processors copy misaligned bytes at half speed. */
    private static final long PADDED_FROM = 16 << 10;

    private static final MemorySegment PADDING = MemorySegment.ofArray(new byte[64 - Long.BYTES]);

    private final MemorySegment header = MemorySegment.ofArray(new byte[Long.BYTES]);
    private final Lane lane;

    private final Lifecycle lifecycle;
    private final Waiter waiter;

    private final Budget budget;
    private final long timeout;

    /** Whether part of a message has gone to the lane, but not all. */
    private boolean midway;

    private boolean sawEnd;

    /** The receive that the same caller has under way. */
    private @Nullable Inbox meanwhile;

    Outbox(Lane lane, Lifecycle lifecycle, Waiter waiter, Budget budget, long timeout) {
        this.lane = lane;
        this.lifecycle = lifecycle;
        this.waiter = waiter;

        this.budget = budget;
        this.timeout = timeout;
    }

    /** Sends a range, and helps {@code receive} along whenever it has to wait. */
    void send(MemorySegment message, long offset, long length, @Nullable Inbox receive) throws IOException {
        sendEither(message, null, offset, length, receive);
    }

    void send(FileChannel source, long position, long length) throws IOException {
        sendEither(MemorySegment.NULL, length == 0 ? null : source, length == 0 ? 0 : position, length, null);
    }

    private void sendEither(
            MemorySegment message, @Nullable FileChannel file, long offset, long length, @Nullable Inbox receive)
            throws IOException {
        lifecycle.sending.enter(timeout);
        try {
            lifecycle.checkOpen();
            if (file == null
                    && lane instanceof Lane.ForShortMessages whole
                    && whole.writeMessage(message, offset, length)) {
                return;
            }
            waiter.start(timeout);
            meanwhile = receive;
            if (file != null) {
                sendFile(file, offset, length);
            } else if (length <= Lane.SMALL || lane.takesDirectly(message, length)) {
                writeLength(length);
                write(message, offset, length);
            } else {
                sendLong(message.asSlice(offset, length));
            }
            flush();
        } catch (IOException | InterruptedException | TimeoutException e) {
            IOException failure = lifecycle.failure("send", e, midway);
            // It may be the file that failed, or the receive, on a connection of its own.
            lifecycle.abandon("send", "failed", midway && lifecycle.isOpen());
            throw failure;
        } catch (RuntimeException | Error e) {
            lifecycle.abandon("send", "failed", midway);
            throw e;
        } finally {
            midway = false;
            meanwhile = null;
            lifecycle.sending.exit();
        }
    }

    private void sendLong(MemorySegment message) throws IOException, InterruptedException, TimeoutException {
        long length = message.byteSize();
        try (Staging staging = Staging.of(message, budget)) {
            writeLength(length);
            for (long done = 0; done < length; ) {
                MemorySegment piece = staging.load(done);
                write(piece, 0, piece.byteSize());
                done += piece.byteSize();
            }
        }
    }

    private void sendFile(FileChannel file, long position, long length)
            throws IOException, InterruptedException, TimeoutException {
        if (!(lane instanceof Lane.ForFiles direct)) {
            copyFile(file, position, length);
            return;
        }
        writeLength(length);
        for (long done = 0; done < length; ) {
            long count = direct.write(file, position + done, length - done);
            if (count == 0) {
                if (file.size() < position + length) {
                    throw new TransportException("send: the file was cut off while it was being sent");
                }
                awaitRoom(false); // A socket that is full stays so for longer than spinning lasts.
            } else {
                done += count;
                waiter.moved(count);
            }
        }
    }

    private void copyFile(FileChannel file, long position, long length)
            throws IOException, InterruptedException, TimeoutException {
        try (Scope scope = Scope.open(budget);
                Loan loan = Loan.of(scope.allocateUninitialized(Math.min(length, Staging.COPY_BYTES)))) {
            for (long done = 0; done < length; done += Staging.COPY_BYTES) {
                MemorySegment piece = loan.segment().asSlice(0, Math.min(length - done, Staging.COPY_BYTES));
                read(file, position + done, piece.asByteBuffer());
                if (done == 0) {
                    writeLength(length);
                }
                write(piece, 0, piece.byteSize());
            }
        }
    }

    private static void read(FileChannel file, long position, ByteBuffer into) throws IOException {
        try {
            while (into.hasRemaining()) {
                if (file.read(into, position + into.position()) < 0) {
                    throw new EOFException("it ends before byte " + (position + into.limit()));
                }
            }
        } catch (IOException e) {
            throw new TransportException("send: cannot read the file: " + e, e);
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
                    awaitRoom(true);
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
            awaitRoom(true);
        }
    }

    private void awaitRoom(boolean maySpin) throws IOException, InterruptedException, TimeoutException {
        if (sawEnd) {
            lifecycle.checkOpen();
        }
        // The peer may have taken the last bytes and closed since the lane was asked, so it is asked once more.
        sawEnd = !lifecycle.isOpen();
        if (!sawEnd && mustPark(maySpin)) {
            lane.whenWritable(waiter);
            waiter.park();
            // First, so that the peer can send too while a software device keeps this thread busy with its own bytes.
            helpReceive(null);
        }
    }

    private boolean mustPark(boolean maySpin) throws IOException, InterruptedException, TimeoutException {
        boolean spinning = waiter.spin() && maySpin;
        return !helpReceive(spinning ? null : waiter) && !spinning;
    }

    /** Returns whether the receive that the caller has under way got anywhere. */
    private boolean helpReceive(@Nullable Runnable sleeper) throws IOException, InterruptedException {
        long received = meanwhile == null ? 0 : meanwhile.help(sleeper);
        if (received > 0) {
            waiter.moved(received);
        }
        return received > 0;
    }
}
