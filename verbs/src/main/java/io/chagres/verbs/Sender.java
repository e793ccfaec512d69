package io.chagres.verbs;

import io.chagres.ffi.verbs.IbvQp;
import io.chagres.ffi.verbs.IbvRequests;
import io.chagres.ffi.verbs.NativeCallException;
import io.chagres.verbs.internal.Checks;
import io.chagres.verbs.internal.sync.Resource;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Checks, records and posts all of a queue pair's requests but the receives. Any thread may call. */
final class Sender {
    private final ProtectionDomain domain;
    private final Resource owner;
    private final IbvQp device;
    private final WorkQueue queue;
    private final long maxMessageBytes;
    private final int inlineBytes;
    private final boolean datagrams;
    private final boolean immediates;
    private final IbvRequests single;
    private boolean connected;
    private int unsignaled;

    Sender(QueuePairPlan plan, Resource owner, IbvQp device, WorkQueue queue, long maxMessageBytes) {
        this.owner = owner;
        this.device = device;
        this.queue = queue;
        this.maxMessageBytes = maxMessageBytes;
        domain = plan.domain();
        inlineBytes = plan.options().inlineBytes();
        datagrams = plan.datagrams();
        immediates = plan.port().port().fabric() != PortInfo.Fabric.IWARP;
        single = new IbvRequests(1, 1, inlineBytes);
    }

    /** Waits for a post in progress. */
    void awaitPost() {
        queue.postLock.lock();
        queue.postLock.unlock();
    }

    void start() {
        queue.postLock.lock();
        try {

            connected = true;
        } finally {
            queue.postLock.unlock();
        }
    }

    /** Waits for a post in progress. Later ones see that the queue pair is closing. */
    void stop() {
        queue.postLock.lock();
        try {

            connected = false;
        } finally {
            queue.postLock.unlock();
        }
    }

    void post(
            String operation,
            Opcode opcode,
            long id,
            MemoryRegion region,
            long offset,
            long length,
            @Nullable RemoteRegion remote,
            long remoteOffset,
            Signal signal) {
        queue.postLock.lock();
        try {

            checkSingle(operation, length, remote, remoteOffset);
            region.checkUse(operation, domain, offset, length, opcode == Opcode.READ);
            int ticket = queue.ticket(0);
            queue.use(operation, ticket, 0, region);
            single.buffer(0, region.address() + offset, length, region.localKeyValue());
            submitSingle(ticket, opcode, id, length, signal, 0);
        } finally {
            queue.postLock.unlock();
        }
    }

    void postInline(
            String operation,
            Opcode opcode,
            long id,
            MemorySegment source,
            long offset,
            long length,
            @Nullable RemoteRegion remote,
            long remoteOffset,
            Signal signal) {
        queue.postLock.lock();
        try {

            checkSingle(operation, length, remote, remoteOffset);
            Checks.bounds(operation, "a segment", offset, length, source.byteSize());
            checkInline(operation, length);
            single.inlineBuffer(source, offset, length);
            submitSingle(queue.ticket(0), opcode, id, length, signal, IbvRequests.INLINE);
        } finally {
            queue.postLock.unlock();
        }
    }

    private void checkSingle(String operation, long length, @Nullable RemoteRegion remote, long remoteOffset) {
        checkReady(operation, 1);
        if (datagrams) {
            throw needsDestination(operation);
        }
        if (remote != null) {
            Checks.bounds(operation, "a remote region", remoteOffset, length, remote.byteSize());
            single.remote(0, remote.address() + remoteOffset, remote.key().value());
        }
        Checks.range(operation, "length", length, 0, maxMessageBytes);
    }

    private void submitSingle(int ticket, Opcode opcode, long id, long length, Signal signal, int flags) {
        boolean report = signal != Signal.ON_ERROR;
        long nativeId = queue.fill(ticket, id, opcode, length, flags == IbvRequests.INLINE ? 0 : 1, report);
        int code = opcode == Opcode.SEND
                ? IbvRequests.SEND
                : opcode == Opcode.WRITE ? IbvRequests.WRITE : IbvRequests.READ;
        // Some cards read a length of 0 as 2 GiB, so an empty request has no buffer.
        single.send(0, nativeId, code, flags | signalFlag(report), 0, length == 0 ? 0 : 1, true);
        submit(single, 1);
    }

    /** The caller holds the chain's monitor. */
    void post(RequestChain chain) {
        queue.postLock.lock();
        try {

            int count = chain.size();
            checkReady("post", count);
            IbvRequests structs = chain.resetStructs();
            int unsignaledBefore = unsignaled;
            try {
                for (int i = 0; i < count; i++) {
                    stage(chain, structs, i, i == count - 1);
                }
            } catch (RuntimeException e) {
                queue.abandon(count);
                unsignaled = unsignaledBefore;
                throw e;
            }
            if (count > 0) {
                submit(structs, count);
            }
        } finally {
            queue.postLock.unlock();
        }
    }

    private void stage(RequestChain chain, IbvRequests structs, int index, boolean last) {
        RequestChain.Request request = chain.request(index);
        Opcode opcode = request.opcode;
        boolean report = request.report;
        boolean immediate = request.hasImmediate;
        int code = code(opcode, immediate);
        boolean written = opcode != Opcode.SEND && opcode != Opcode.WRITE;
        int flags = written ? request.flags & ~IbvRequests.INLINE : request.flags;
        int ticket = queue.ticket(index);
        int first = chain.structBuffers();
        long length = chain.stageBuffers(request, domain, queue, ticket, written);
        int buffers = chain.structBuffers() - first;
        Checks.range("post", "the length of a request", length, 0, maxMessageBytes);
        if ((flags & IbvRequests.INLINE) != 0) {
            checkInline("post", length);
        }
        AddressHandle destination = request.destination;
        if (datagrams) {
            if (destination == null || opcode != Opcode.SEND) {
                throw needsDestination("post");
            }
            destination.writeTo(structs, index, this);
        } else if (destination != null) {
            throw new IllegalStateException("sendTo: " + owner + " is a connected queue pair; use send");
        } else if (opcode != Opcode.SEND) {
            stageRemote(request, opcode, structs, index, length, buffers);
        }
        structs.immediate(index, immediate ? request.immediate : 0);
        long id = queue.fill(ticket, request.id, opcode, length, request.bufferCount, report);
        structs.send(index, id, code, flags | signalFlag(report), first, buffers, last);
    }

    private void stageRemote(
            RequestChain.Request request, Opcode opcode, IbvRequests structs, int index, long length, int buffers) {
        RemoteRegion remote = RemoteRegion.required(request.remote);
        long offset = request.remoteOffset;
        Checks.bounds("post", "a remote region", offset, length, remote.byteSize());
        long address = remote.address() + offset;
        if (opcode == Opcode.WRITE || opcode == Opcode.READ) {
            int most = domain.device().limits().readBuffers();
            if (opcode == Opcode.READ && buffers > most) {
                throw new IllegalArgumentException(
                        "post: a READ has " + buffers + " buffers, and " + domain.device() + " takes " + most);
            }
            structs.remote(index, address, remote.key().value());
        } else if (!domain.device().limits().atomics()) {
            throw new IllegalStateException(opcode + ": " + domain.device() + " has no atomic operations");
        } else if (length != Long.BYTES || buffers != 1) {
            throw new IllegalArgumentException(
                    opcode + ": the old value needs one buffer of 8 bytes, not " + buffers + " of " + length);
        } else if (address % Long.BYTES != 0) {
            throw new IllegalArgumentException(
                    opcode + ": the remote address 0x" + Long.toHexString(address) + " is not a multiple of 8");
        } else {
            structs.atomic(index, address, remote.key().value(), request.operand, request.replacement);
        }
    }

    private int code(Opcode opcode, boolean immediate) {
        if (immediate && !immediates) {
            throw new IllegalStateException("post: " + domain.device() + " is iWARP, which has no immediates");
        }
        return switch (opcode) {
            case SEND -> immediate ? IbvRequests.SEND_WITH_IMMEDIATE : IbvRequests.SEND;
            case WRITE -> immediate ? IbvRequests.WRITE_WITH_IMMEDIATE : IbvRequests.WRITE;
            case READ -> IbvRequests.READ;
            case COMPARE_AND_SWAP -> IbvRequests.COMPARE_AND_SWAP;
            case FETCH_AND_ADD -> IbvRequests.FETCH_AND_ADD;
            case RECEIVE, RECEIVE_OF_WRITE ->
                throw new IllegalArgumentException("post: a chain holds receives only, or none");
        };
    }

    private void checkReady(String operation, int count) {
        queue.checkRoom(operation, owner, count);
        if (!connected) {
            throw new IllegalStateException(operation + ": " + owner + " is not connected yet");
        }
    }

    private void checkInline(String operation, long length) {
        if (length > inlineBytes) {
            throw new IllegalArgumentException(operation + ": " + length + " bytes are more than the " + inlineBytes
                    + " that " + owner + " takes inline; raise inlineBytes or post from a region");
        }
    }

    private IllegalStateException needsDestination(String operation) {
        return new IllegalStateException(operation + ": " + owner + " carries datagrams only; use sendTo");
    }

    /** Only a completion frees places, so a full queue must always hold a signaled request. */
    private int signalFlag(boolean report) {
        boolean signaled = report || unsignaled >= queue.depth() / 2;
        unsignaled = signaled ? 0 : unsignaled + 1;
        return signaled ? IbvRequests.SIGNALED : 0;
    }

    private void submit(IbvRequests structs, int count) {
        queue.publish(count);
        try {
            device.postSends(structs);
        } catch (NativeCallException e) {
            int accepted = structs.takeAccepted();
            queue.retract(count - accepted);
            unsignaled = queue.depth(); // The signaled one may be among the refused.
            throw Failures.refused(owner, accepted, count, e);
        }
    }
}
