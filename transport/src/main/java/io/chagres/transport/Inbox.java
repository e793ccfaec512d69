package io.chagres.transport;

import io.chagres.memory.Budget;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Receives what an {@link Outbox} sends, one caller at a time, on that caller's thread. A message that
 * nobody has asked for stays in the lane, which in time holds its sender back.
 */
final class Inbox {
    private final ReentrantLock lock = new ReentrantLock();
    private final MemorySegment header = MemorySegment.ofArray(new byte[Long.BYTES]);
    private final Lane lane;
    private final Lifecycle lifecycle;
    private final Waiter waiter;
    private final OneSided oneSided;
    private final Budget budget;
    private final long timeout;

    /** How much of the next message's length has come. It outlasts a call that takes none of the message. */
    private long headerRead;

    /** Whether part of a message has been taken, but not all. */
    private boolean midway;

    Inbox(Lane lane, Lifecycle lifecycle, Waiter waiter, OneSided oneSided, Budget budget, long timeout) {
        this.lane = lane;
        this.lifecycle = lifecycle;
        this.waiter = waiter;
        this.oneSided = oneSided;
        this.budget = budget;
        this.timeout = timeout;
    }

    /** Waits {@code patience} for a message to begin, and the connection's timeout for the rest of it. */
    long receive(MemorySegment buffer, long patience) throws IOException {
        long queued = 0;
        try {
            Waiter.checkInterrupt();
            if (!lock.tryLock()) {
                long start = System.nanoTime();
                if (!lock.tryLock(patience, TimeUnit.NANOSECONDS)) {
                    throw new TimeoutException(Timeouts.describe(patience));
                }
                queued = System.nanoTime() - start;
            }
        } catch (InterruptedException | TimeoutException e) {
            throw lifecycle.failure("receive", e, false);
        }
        try {
            lifecycle.checkNotClosed();
            waiter.start(Math.max(0, patience - queued));
            while (headerRead < Long.BYTES) {
                headerRead += readSome(header, headerRead, Long.BYTES - headerRead);
            }
            return take(header.get(Wire.LONG, 0), buffer);
        } catch (IOException | InterruptedException | TimeoutException e) {
            IOException failure = lifecycle.failure("receive", e, midway);
            lifecycle.abandon("receive", "failed", midway || (e instanceof IOException && headerRead < Long.BYTES));
            throw failure;
        } catch (RuntimeException | Error e) {
            lifecycle.abandon("receive", "failed", midway);
            throw e;
        } finally {
            midway = false;
            lock.unlock();
        }
    }

    private long take(long announced, MemorySegment buffer) throws IOException, InterruptedException, TimeoutException {
        long length = announced & ~Outbox.BY_REFERENCE;
        if (length > buffer.byteSize()) {
            throw new MessageTooLongException(lifecycle.peer, length, buffer.byteSize());
        }
        waiter.start(timeout);
        if (announced == length && length <= Lane.SMALL) {
            begin();
            read(buffer, length);
            return length;
        }
        try (Staging staging = Staging.of(buffer.asSlice(0, length), budget)) {
            begin();
            if (announced == length) {
                takeBytes(staging, length);
            } else {
                takeRegions(staging, length);
            }
        }
        return length;
    }

    private void begin() {
        midway = true;
        headerRead = 0;
    }

    private void takeBytes(Staging staging, long length) throws IOException, InterruptedException, TimeoutException {
        for (long done = 0; done < length; ) {
            MemorySegment piece = staging.piece(done);
            read(piece, piece.byteSize());
            staging.store(done, piece);
            done += piece.byteSize();
        }
    }

    private void takeRegions(Staging staging, long length) throws IOException, InterruptedException, TimeoutException {
        for (long done = 0; done < length; ) {
            RemoteRegion part = readRegion(length - done);
            for (long offset = 0; offset < part.byteSize(); ) {
                MemorySegment piece = staging.piece(done);
                piece = piece.asSlice(0, Math.min(piece.byteSize(), part.byteSize() - offset));
                oneSided.take(part, offset, piece);
                staging.store(done, piece);
                offset += piece.byteSize();
                done += piece.byteSize();
            }
            waiter.moved(part.byteSize());
        }
    }

    private RemoteRegion readRegion(long left) throws IOException, InterruptedException, TimeoutException {
        MemorySegment bytes = MemorySegment.ofArray(new byte[RemoteRegion.BYTES]);
        read(bytes, RemoteRegion.BYTES);
        RemoteRegion part;
        try {
            part = RemoteRegion.readFrom(bytes);
        } catch (IllegalArgumentException e) {
            throw new ProtocolException("it sent a message whose region is garbled");
        }
        if (part.byteSize() == 0 || part.byteSize() > left) {
            throw new ProtocolException("it offered " + part.byteSize() + " bytes of a message that lacks " + left);
        }
        return part;
    }

    private void read(MemorySegment bytes, long length) throws IOException, InterruptedException, TimeoutException {
        for (long done = 0; done < length; ) {
            done += readSome(bytes, done, length - done);
        }
    }

    private long readSome(MemorySegment bytes, long offset, long length)
            throws IOException, InterruptedException, TimeoutException {
        long count;
        while ((count = lane.read(bytes, offset, length)) == 0) {
            if (!waiter.spin()) {
                lane.whenReadable(waiter);
                waiter.park();
            }
        }
        waiter.moved(count);
        return count;
    }
}
