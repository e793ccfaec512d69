package io.chagres.verbs;

import io.chagres.ffi.verbs.RdmaCmId;
import io.chagres.verbs.internal.sync.Deadline;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Takes connection requests through librdmacm. Its connections outlive it. Any thread may call. */
public final class RdmaListener implements AutoCloseable {
    private static final int BACKLOG = 1024;

    private final InetSocketAddress address;
    private final CmEndpoint endpoint;

    private RdmaListener(RdmaCmId id) {
        address = id.localAddress();
        endpoint = new CmEndpoint("the listener at " + address, id, () -> {});
    }

    /** Listens at an RDMA device's IP address, or at the wildcard for all devices. Port 0 takes any free one. */
    public static RdmaListener listen(InetSocketAddress address) {
        RdmaCmId id = CmEndpoint.createId();
        try {
            Failures.run("listen at " + address, () -> id.listen(address, BACKLOG));
            return new RdmaListener(id);
        } catch (RuntimeException e) {
            Failures.run("close a listener", id::destroy);
            throw e;
        }
    }

    /** The address, with the port that was taken. */
    public InetSocketAddress address() {
        return address;
    }

    /**
     * Waits for a request, which the caller then {@linkplain RdmaConnection#accept accepts} or {@linkplain
     * RdmaConnection#reject rejects}, and closes.
     *
     * @return nothing if the time ran out or the thread is interrupted
     * @throws IllegalStateException if the listener is closed, before or during the wait
     */
    public Optional<RdmaConnection> next(Duration timeout) {
        List<RdmaConnection> taken = new ArrayList<>(1);
        endpoint.await("next", Deadline.after(timeout), event -> handle(event, taken), () -> !taken.isEmpty());
        return taken.stream().findFirst();
    }

    private void handle(RdmaCmId.Event event, List<RdmaConnection> taken) {
        RdmaCmId request = event.request();
        if (request != null) {
            taken.add(RdmaConnection.requested(request, event));
        } else if (event.type() == RdmaCmId.EventType.DEVICE_REMOVAL) {
            throw new VerbsException("DEVICE_REMOVAL", "next: the device of " + this + " was removed; close it");
        }
    }

    @Override
    public void close() {
        endpoint.resource().close();
    }

    @Override
    public String toString() {
        return endpoint.resource().toString();
    }
}
