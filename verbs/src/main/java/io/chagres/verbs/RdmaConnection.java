package io.chagres.verbs;

import io.chagres.ffi.verbs.Errno;
import io.chagres.ffi.verbs.RdmaCmId;
import io.chagres.ffi.verbs.RdmaCmId.Event;
import io.chagres.ffi.verbs.RdmaCmId.EventType;
import io.chagres.verbs.internal.Checks;
import io.chagres.verbs.internal.sync.Deadline;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Connects a queue pair by IP address through librdmacm. The address decides the device, so there are two
 * steps: {@link #resolve} or {@link RdmaListener#next}; then create a queue pair on {@link #port}, post its
 * receives, and {@link #connect} or {@link #accept}.
 *
 * <p>The route decides the GID, MTU, service level and partition key, whatever the queue pair's options say.
 * Closing the queue pair closes this; closing this aborts the queue pair. Any thread may call.
 */
public final class RdmaConnection implements AutoCloseable {

    // What InfiniBand's messages have room for; RoCE uses the same ones, and iWARP has more.
    private static final int CONNECT_DATA = 56;
    private static final int ACCEPT_DATA = 196;
    private static final int REJECT_DATA = 148;

    /** The status of a rejection by the peer's program, rather than by its kernel. */
    private static final int CONSUMER_REJECT = 28;

    private enum Stage {
        RESOLVED,
        REQUESTED,
        ANSWERED
    }

    private final InetSocketAddress peer;
    private final CmEndpoint endpoint;
    private final AtomicReference<Stage> stage;
    private final Map<EventType, Event> seen = new ConcurrentHashMap<>();
    private volatile @Nullable Event end;
    private volatile @Nullable QueuePair queuePair;
    private volatile byte[] peerData = {};

    private RdmaConnection(RdmaCmId id, InetSocketAddress peer, Stage stage) {
        this.peer = peer;
        this.stage = new AtomicReference<>(stage);
        endpoint = new CmEndpoint("the connection with " + peer, id, this::abortQueuePair);
    }

    /**
     * Finds the local device that leads to a listener, without contacting the listener yet.
     *
     * @throws PeerException if none does, or the time runs out
     */
    public static RdmaConnection resolve(InetSocketAddress listener, Duration timeout) {
        return resolveFrom(null, listener, timeout);
    }

    /** Like {@link #resolve(InetSocketAddress, Duration)}, but leaves from this address of ours, and so its device. */
    public static RdmaConnection resolve(InetAddress source, InetSocketAddress listener, Duration timeout) {
        return resolveFrom(new InetSocketAddress(source, 0), listener, timeout);
    }

    private static RdmaConnection resolveFrom(
            @Nullable InetSocketAddress source, InetSocketAddress listener, Duration timeout) {
        Deadline deadline = Deadline.after(timeout);
        RdmaConnection connection = new RdmaConnection(CmEndpoint.createId(), listener, Stage.RESOLVED);
        connection.closingOnFailure(() -> {
            connection.endpoint.run("resolve", id -> id.resolveAddress(source, listener, deadline.remainingMillis()));
            connection.expect("rdma_resolve_addr", deadline, EventType.ADDR_RESOLVED);
        });
        return connection;
    }

    static RdmaConnection requested(RdmaCmId id, Event request) {
        RdmaConnection connection = new RdmaConnection(id, id.peerAddress(), Stage.REQUESTED);
        connection.handle(request);
        return connection;
    }

    /** The port on which to create the queue pair. */
    public LocalPort port() {
        return endpoint.get(
                        "port",
                        id -> PortSelector.any()
                                .device(id.deviceName())
                                .port(id.port())
                                .preferring(id.localAddress().getAddress()))
                .choose();
    }

    public InetSocketAddress peer() {
        return peer;
    }

    /** The bytes that came with the peer's request, acceptance or rejection. Most fabrics pad them with zeros. */
    public byte[] peerData() {
        return peerData.clone();
    }

    /**
     * Asks the listener for a connection, with up to 56 bytes for it to see. A failure closes this.
     *
     * @throws PeerException if nobody listens, the peer rejects, or the time runs out
     */
    public void connect(QueuePair pair, byte[] data, Duration timeout) {
        Deadline deadline = Deadline.after(timeout);
        begin("connect", Stage.RESOLVED, pair, data, CONNECT_DATA);
        QueuePairOptions options = pair.options();
        QueuePairAddress ours = pair.address();
        closingOnFailure(() -> {
            endpoint.run("connect", id -> id.resolveRoute(options.trafficClass(), deadline.remainingMillis()));
            expect("rdma_resolve_route", deadline, EventType.ROUTE_RESOLVED);
            endpoint.run("connect", id -> id.connect(ours.number(), ours.readDepth(), options.nativeRetries(), data));
            if (pair.port().port().fabric() == PortInfo.Fabric.IWARP) {
                expect("rdma_connect", deadline, EventType.ESTABLISHED);
                pair.activate("connect " + pair, _ -> {}); // There the kernel changes the states.
            } else {
                prepare(pair, expect("rdma_connect", deadline, EventType.CONNECT_RESPONSE));
                endpoint.run("connect", RdmaCmId::establish);
            }
        });
    }

    /**
     * Accepts a request, with up to 196 bytes for the peer to see, and waits for the peer to confirm. A
     * failure closes this.
     *
     * @throws PeerException if the peer has given up, or the time runs out
     */
    public void accept(QueuePair pair, byte[] data, Duration timeout) {
        Deadline deadline = Deadline.after(timeout);
        begin("accept", Stage.REQUESTED, pair, data, ACCEPT_DATA);
        closingOnFailure(() -> {
            Event request = expect("rdma_accept", deadline, EventType.CONNECT_REQUEST);
            try {
                int readDepth = prepare(pair, request);
                int number = pair.address().number();
                endpoint.run(
                        "accept",
                        id -> id.accept(number, readDepth, pair.options().nativeRetries(), data));
            } catch (VerbsException e) {
                throw isTooLate(e)
                        ? new PeerException(
                                "REJECTED", "rdma_accept: cannot connect with " + peer + ": it gave up waiting")
                        : e;
            }
            expect("rdma_accept", deadline, EventType.ESTABLISHED);
        });
    }

    /** Refuses a request, with up to 148 bytes for the peer to see, and closes this. */
    public void reject(byte[] data) {
        Checks.range("reject", "the length of the data", data.length, 0, REJECT_DATA);
        advance("reject", Stage.REQUESTED);
        try {
            endpoint.run("reject", id -> id.reject(data));
        } catch (VerbsException e) {
            if (!isTooLate(e)) {
                throw e;
            }
        } finally {
            close();
        }
    }

    /**
     * Aborts the queue pair, tells the peer, waits for it to confirm, and closes this. Requests that are
     * unfinished are flushed, so poll for those that matter first.
     *
     * @return false if the peer did not confirm in time
     */
    public boolean disconnect(Duration timeout) {
        try {
            if (!seen.containsKey(EventType.ESTABLISHED) && !seen.containsKey(EventType.CONNECT_RESPONSE)) {
                return true;
            }
            if (end == null) {
                abortQueuePair();
                hangUp();
            }
            return awaitDisconnect(timeout);
        } finally {
            close();
        }
    }

    /**
     * Waits for the peer to disconnect or close, and then aborts the queue pair. With a zero timeout it only
     * looks. A host that loses power says nothing; only a failing request shows that.
     *
     * @return false if the time ran out or the thread is interrupted
     */
    public boolean awaitDisconnect(Duration timeout) {
        return end != null
                || endpoint.await("awaitDisconnect", Deadline.after(timeout), this::handle, () -> end != null);
    }

    private void begin(String operation, Stage expected, QueuePair pair, byte[] data, int mostData) {
        Checks.range(operation, "the length of the data", data.length, 0, mostData);
        // The kernel would send the peer's packets to whichever queue pair has this number on the right device.
        String needed = endpoint.get(operation, id -> id.deviceName() + " port " + id.port());
        if (!needed.equals(pair.port().device() + " port " + pair.port().port().number())) {
            throw new IllegalArgumentException(
                    operation + ": the queue pair is on " + pair.port() + ", but " + peer + " is reached by " + needed);
        }
        advance(operation, expected);
        closingOnFailure(() -> {
            pair.claim(operation);
            pair.resource()
                    .run(
                            operation,
                            () -> endpoint.resource().run(operation, () -> {
                                queuePair = pair;
                                pair.resource().adopt(endpoint.resource());
                            }));
        });
    }

    private void advance(String operation, Stage expected) {
        if (!stage.compareAndSet(expected, Stage.ANSWERED)) {
            throw new IllegalStateException(operation + ": " + this + " allows one connect after resolve,"
                    + " or one accept or reject after RdmaListener.next");
        }
    }

    private int prepare(QueuePair pair, Event offer) {
        QueuePairOptions options = pair.options();
        int readDepth = Math.min(pair.address().readDepth(), offer.readDepth());
        endpoint.run(
                "connect",
                id -> pair.activate(
                        "connect " + pair + " to " + peer,
                        handle -> id.prepare(handle, readDepth, options.trafficClass(), options.nativeRetries())));
        return readDepth;
    }

    private void handle(Event event) {
        if (event.privateData().hasRemaining() && peerData.length == 0) {
            peerData = event.privateData().array();
        }
        seen.put(event.type(), event);
        switch (event.type()) {
            case ADDR_ERROR, ROUTE_ERROR, CONNECT_ERROR, UNREACHABLE, REJECTED, DISCONNECTED, DEVICE_REMOVAL -> {
                abortQueuePair();
                if (event.type() == EventType.DISCONNECTED) {
                    hangUp(); // The peer's disconnect waits for ours.
                }
                end = event;
            }
            default -> {}
        }
    }

    private void hangUp() {
        try {
            endpoint.run("disconnect", RdmaCmId::disconnect);
        } catch (VerbsException e) {
            if (!isTooLate(e)) {
                throw e;
            }
        }
    }

    /** Once the peer has withdrawn or hung up, the kernel answers with EINVAL, and may send no event. */
    private static boolean isTooLate(VerbsException e) {
        return e.error().equals("EINVAL") && e.call.startsWith("rdma_");
    }

    private Event expect(String call, Deadline deadline, EventType type) {
        endpoint.await(call, deadline, this::handle, () -> end != null || seen.containsKey(type));
        Event event = seen.get(type);
        if (event != null) {
            return event;
        }
        String failed = call + ": cannot connect with " + peer + ": ";
        Event last = end;
        if (last != null) {
            throw new PeerException(last.type().name(), failed + "RDMA_CM_EVENT_" + last.type() + explain(last));
        }
        if (Thread.currentThread().isInterrupted()) {
            throw new VerbsException("EINTR", failed + "the thread was interrupted");
        }
        throw new PeerException(
                "ETIMEDOUT", failed + "no answer within " + deadline + ". Check the peer and the link.");
    }

    private static String explain(Event event) {
        String status = event.status() < 0 ? Errno.name(event.status()) : "status " + event.status();
        return " (" + status + "). "
                + switch (event.type()) {
                    case ADDR_ERROR, ROUTE_ERROR -> "No RDMA device here leads to that address, or it does not answer.";
                    case REJECTED ->
                        event.status() == CONSUMER_REJECT
                                ? "The peer refused."
                                : "Nothing listens at that port, or the peer gave up.";
                    case DEVICE_REMOVAL -> "The device was removed.";
                    default -> "The peer went away, or the link is down.";
                };
    }

    private void closingOnFailure(Runnable steps) {
        try {
            steps.run();
        } catch (RuntimeException e) {
            try (RdmaConnection _ = this) {
                throw e;
            }
        }
    }

    private void abortQueuePair() {
        QueuePair pair = queuePair;
        if (pair != null) {
            pair.abort();
        }
    }

    /** Disconnects without waiting, or rejects a request that was not answered. */
    @Override
    public void close() {
        endpoint.resource().close();
    }

    @Override
    public String toString() {
        return endpoint.resource().toString();
    }
}
