package io.chagres.verbs;

import io.chagres.ffi.verbs.IbvAh;
import io.chagres.ffi.verbs.IbvRequests;
import io.chagres.verbs.internal.sync.Resource;

/**
 * A destination for the datagrams of the queue pair that {@linkplain QueuePair#createAddressHandle created}
 * it. Closing the queue pair closes this. Any thread may call.
 */
public final class AddressHandle implements AutoCloseable {
    private final Sender sender;
    private final IbvAh handle;
    private final int number;
    private final int queueKey;
    private final Resource resource;

    AddressHandle(Resource queuePair, Sender sender, IbvAh handle, QueuePairAddress peer, int queueKey) {
        this.sender = sender;
        this.handle = handle;
        this.queueKey = queueKey;
        number = peer.number();
        resource = new Resource("the address handle for queue pair " + number + " at " + peer.gid(), this::destroy);
        queuePair.adopt(resource);
    }

    /** Under the poster's lock, which keeps the handle alive until the provider has read it. */
    void writeTo(IbvRequests structs, int index, Sender poster) {
        if (!poster.equals(sender)) {
            throw new IllegalArgumentException("sendTo: " + this + " belongs to another queue pair");
        }
        resource.checkOpen("sendTo");
        structs.destination(index, handle, number, queueKey);
    }

    private void destroy() {
        sender.awaitPost(); // Later ones see that this is closing.
        Failures.run("close " + this, handle::destroy);
    }

    /** A datagram that has not completed yet may be lost or fail. */
    @Override
    public void close() {
        resource.close();
    }

    @Override
    public String toString() {
        return resource.toString();
    }
}
