package io.chagres.verbs;

import io.chagres.ffi.verbs.IbvPoster;
import io.chagres.ffi.verbs.NativeCallException;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Checks, records and posts the requests of one queue pair. Its monitor is the post lock. */
final class Poster {
    private final ProtectionDomain domain;
    private final Resource queuePair;
    private final IbvPoster device;
    private final Lane sends;
    private final Lane receives;
    private final long maxMessageBytes;
    private final int inlineBytes;
    private boolean connected;
    private int unsignaled;

    /** A work queue, and the high half of its native request ids. */
    record Lane(WorkQueue queue, long idPrefix) {
        long nativeId(int sequence) {
            return idPrefix | Integer.toUnsignedLong(sequence);
        }
    }

    Poster(
            ProtectionDomain domain,
            Resource queuePair,
            IbvPoster device,
            Lane sends,
            Lane receives,
            long maxMessageBytes,
            int inlineBytes) {
        this.domain = domain;
        this.queuePair = queuePair;
        this.device = device;
        this.sends = sends;
        this.receives = receives;
        this.maxMessageBytes = maxMessageBytes;
        this.inlineBytes = inlineBytes;
    }

    synchronized void allowSends() {
        connected = true;
    }

    /** Waits for a post in progress. Later ones see that the queue pair is closing. */
    synchronized void stop() {
        connected = false;
    }

    synchronized void receive(long id, MemoryRegion region, long offset, long length) {
        checkRoom("receive", receives);
        // A buffer may be longer than any message, but its length has 32 bits.
        Checks.range("receive", "length", length, 0, Math.max(maxMessageBytes, Integer.MAX_VALUE));
        region.hold("receive", domain, offset, length, true);
        device.buffer(region.address() + offset, length, region.localKey().value());
        int sequence = receives.queue().add(id, Opcode.RECEIVE, length, region, true);
        try {
            device.postReceive(receives.nativeId(sequence));
        } catch (NativeCallException e) {
            receives.queue().removeLast();
            throw Failures.explain("post a receive to " + queuePair, e);
        }
    }

    synchronized void post(
            String operation,
            Opcode opcode,
            long id,
            MemoryRegion region,
            long offset,
            long length,
            @Nullable RemoteRegion remote,
            long remoteOffset,
            Signal signal) {
        checkSend(operation, length, remote, remoteOffset);
        Checks.range(operation, "length", length, 0, maxMessageBytes);
        region.hold(operation, domain, offset, length, opcode == Opcode.READ);
        device.buffer(region.address() + offset, length, region.localKey().value());
        submit(opcode, id, region, length, remote, remoteOffset, signal);
    }

    synchronized void postInline(
            String operation,
            Opcode opcode,
            long id,
            MemorySegment source,
            long offset,
            long length,
            @Nullable RemoteRegion remote,
            long remoteOffset,
            Signal signal) {
        checkSend(operation, length, remote, remoteOffset);
        Checks.bounds(operation, "a segment", offset, length, source.byteSize());
        if (length > inlineBytes) {
            throw new IllegalArgumentException(operation + ": " + length + " bytes are more than the " + inlineBytes
                    + " that " + queuePair + " takes inline; raise inlineBytes or post from a region");
        }
        device.inline(source, offset, length);
        submit(opcode, id, null, length, remote, remoteOffset, signal);
    }

    private void checkSend(String operation, long length, @Nullable RemoteRegion remote, long remoteOffset) {
        checkRoom(operation, sends);
        if (!connected) {
            throw new IllegalStateException(operation + ": " + queuePair + " is not connected yet");
        }
        if (remote != null) {
            Checks.bounds(operation, "a remote region", remoteOffset, length, remote.length());
        }
    }

    private void checkRoom(String operation, Lane lane) {
        queuePair.checkOpen(operation);
        if (lane.queue().space() == 0) {
            throw new IllegalStateException(operation + ": " + queuePair + " already has "
                    + lane.queue().depth() + " unfinished requests; poll for completions first, or raise the depth");
        }
    }

    private void submit(
            Opcode opcode,
            long id,
            @Nullable MemoryRegion held,
            long length,
            @Nullable RemoteRegion remote,
            long remoteOffset,
            Signal signal) {
        boolean report = signal != Signal.ON_ERROR;
        // Only a completion frees places, so a full queue must always hold a signaled request.
        boolean signaled = report || unsignaled >= sends.queue().depth() / 2;
        int code = opcode == Opcode.SEND ? IbvPoster.SEND : opcode == Opcode.WRITE ? IbvPoster.WRITE : IbvPoster.READ;
        long remoteAddress = remote == null ? 0 : remote.address() + remoteOffset;
        int remoteKey = remote == null ? 0 : remote.key().value();
        int sequence = sends.queue().add(id, opcode, length, held, report);
        try {
            device.postSend(sends.nativeId(sequence), code, signaled, remoteAddress, remoteKey);
        } catch (NativeCallException e) {
            sends.queue().removeLast();
            throw Failures.explain("post a " + opcode + " to " + queuePair, e);
        }
        unsignaled = signaled ? 0 : unsignaled + 1;
    }
}
