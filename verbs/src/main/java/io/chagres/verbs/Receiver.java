package io.chagres.verbs;

import io.chagres.ffi.verbs.IbvRequests;
import io.chagres.ffi.verbs.NativeCallException;
import io.chagres.verbs.internal.Checks;
import io.chagres.verbs.internal.sync.Resource;
import java.util.function.Consumer;

/** Checks, records and posts the receives of a queue pair or a shared queue. Any thread may call. */
final class Receiver {
    /** A buffer may be longer than any message, but its length has 32 bits, and some cards take only 31. */
    private static final long MAX_BYTES = 1L << 31;

    private final ProtectionDomain domain;
    private final Resource owner;
    private final WorkQueue queue;
    private final Consumer<IbvRequests> device;
    private final IbvRequests single = new IbvRequests(1, 1, 0);
    private boolean stopped;

    Receiver(ProtectionDomain domain, Resource owner, WorkQueue queue, Consumer<IbvRequests> device) {
        this.domain = domain;
        this.owner = owner;
        this.queue = queue;
        this.device = device;
    }

    /** Waits for a post in progress, and refuses later ones. */
    void stop() {
        queue.postLock.lock();
        try {

            stopped = true;
        } finally {
            queue.postLock.unlock();
        }
    }

    void receive(long id, MemoryRegion region, long offset, long length) {
        queue.postLock.lock();
        try {

            checkRoom("receive", 1);
            Checks.range("receive", "length", length, 0, MAX_BYTES);
            region.checkUse("receive", domain, offset, length, true);
            int ticket = queue.ticket(0);
            queue.use("receive", ticket, 0, region);
            single.buffer(0, region.address() + offset, length, region.localKeyValue());
            single.receive(0, queue.fill(ticket, id, Opcode.RECEIVE, length, 1, true), 0, length == 0 ? 0 : 1, true);
            submit(single, 1);
        } finally {
            queue.postLock.unlock();
        }
    }

    /** The caller holds the chain's monitor. */
    void post(RequestChain chain) {
        queue.postLock.lock();
        try {

            int count = chain.size();
            checkRoom("post", count);
            IbvRequests structs = chain.resetStructs();
            try {
                for (int i = 0; i < count; i++) {
                    RequestChain.Request request = chain.request(i);
                    if (request.opcode != Opcode.RECEIVE) {
                        throw new IllegalArgumentException("post: request " + i + " is a " + request.opcode
                                + ", in a chain that must be of receives");
                    }
                    int ticket = queue.ticket(i);
                    int first = chain.structBuffers();
                    long length = chain.stageBuffers(request, domain, queue, ticket, true);
                    Checks.range("post", "the length of a receive", length, 0, MAX_BYTES);
                    long id = queue.fill(ticket, request.id, Opcode.RECEIVE, length, request.bufferCount, true);
                    structs.receive(i, id, first, chain.structBuffers() - first, i == count - 1);
                }
            } catch (RuntimeException e) {
                queue.abandon(count);
                throw e;
            }
            if (count > 0) {
                submit(structs, count);
            }
        } finally {
            queue.postLock.unlock();
        }
    }

    private void checkRoom(String operation, int count) {
        if (stopped) {
            throw owner.closed(operation);
        }
        if (queue.depth() == 0) {
            throw new IllegalStateException(
                    operation + ": " + owner + " takes its receives from a shared queue; post them there");
        }
        queue.checkRoom(operation, owner, count);
    }

    private void submit(IbvRequests structs, int count) {
        queue.publish(count);
        try {
            device.accept(structs);
        } catch (NativeCallException e) {
            int accepted = structs.takeAccepted();
            queue.retract(count - accepted);
            throw Failures.refused(owner, accepted, count, e);
        }
    }
}
