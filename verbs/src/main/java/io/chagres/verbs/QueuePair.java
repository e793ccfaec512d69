package io.chagres.verbs;

import io.chagres.ffi.verbs.IbvContext;
import io.chagres.ffi.verbs.IbvPoster;
import io.chagres.ffi.verbs.IbvQp;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One end of a reliable connection. Requests finish in the order of posting, receives among themselves and
 * the rest among themselves. Each carries an {@code id} of the caller's choice, which its completion gives
 * back. Leave a request's bytes alone until then.
 *
 * <p>A post neither blocks nor allocates. It throws {@link IllegalStateException} if its queue is full: see
 * {@link #sendSpace}. One request moves at most {@link #maxMessageBytes}. Any thread may call.
 */
public final class QueuePair implements AutoCloseable {
    /** What one request takes on common cards, to tell whether memlock explains a failure. */
    private static final long REQUEST_BYTES = 256;

    private final LocalPort port;
    private final IbvContext.PortAttributes link;
    private final QueuePairOptions options;
    private final CompletionQueue sendCompletions;
    private final CompletionQueue receiveCompletions;
    private final WorkQueue sends;
    private final WorkQueue receives;
    private final IbvQp handle;
    private final QueuePairAddress address;
    private final Resource resource;
    private final Poster poster;
    private final AtomicBoolean connecting = new AtomicBoolean();
    private volatile boolean reportUnfinished;

    private QueuePair(
            ProtectionDomain domain,
            LocalPort port,
            CompletionQueue sendCompletions,
            CompletionQueue receiveCompletions,
            QueuePairOptions options) {
        Device device = domain.device();
        this.port = port;
        this.options = options;
        this.sendCompletions = sendCompletions;
        this.receiveCompletions = receiveCompletions;
        link = device.queries().port(port.port().number());
        sends = new WorkQueue(this, options.sendDepth());
        receives = new WorkQueue(this, options.receiveDepth());
        Poster.Lane sendLane = new Poster.Lane(sends, sendCompletions.attach(sends));
        Poster.Lane receiveLane;
        try {
            receiveLane = new Poster.Lane(receives, receiveCompletions.attach(receives));
            handle = createHandle(domain, sendCompletions, receiveCompletions, options);
        } catch (RuntimeException e) {
            sendCompletions.detach(sends);
            receiveCompletions.detach(receives);
            throw e;
        }
        address = new QueuePairAddress(
                handle.number(),
                ThreadLocalRandom.current().nextInt(QueuePairAddress.MAX_24_BITS),
                link.lid(),
                port.gid().gid(),
                Math.clamp(link.mtuBytes(), 256, options.mtu()),
                Math.min(options.readDepth(), device.limits().readDepth()));
        resource = new Resource("queue pair " + address.number() + " on " + device, this::destroy);
        int inlineBytes = options.inlineBytes();
        IbvPoster requests = new IbvPoster(handle, inlineBytes);
        poster = new Poster(domain, resource, requests, sendLane, receiveLane, link.maxMessageBytes(), inlineBytes);
    }

    /** The caller keeps the domain and the completion queues open meanwhile. */
    static QueuePair create(
            ProtectionDomain domain,
            LocalPort port,
            CompletionQueue sends,
            CompletionQueue receives,
            QueuePairOptions options) {
        Device device = domain.device();
        String operation = "createQueuePair on " + device;
        int mostDepth = device.limits().queueDepth();
        Checks.range(operation, "sendDepth", options.sendDepth(), 1, mostDepth);
        Checks.range(operation, "receiveDepth", options.receiveDepth(), 1, mostDepth);
        int number = port.port().number();
        int key = options.partitionKey();
        int keyIndex = key == 0 ? 0 : device.queries().partitionKeyIndex(number, key);
        QueuePair pair = new QueuePair(domain, port, sends, receives, options);
        try {
            Failures.run("initialize " + pair, () -> pair.handle.toInit(number, keyIndex));
        } catch (RuntimeException e) {
            pair.close();
            throw e;
        }
        domain.resource().adopt(pair.resource);
        sends.resource().adopt(pair.resource);
        receives.resource().adopt(pair.resource);
        return pair;
    }

    private static IbvQp createHandle(
            ProtectionDomain domain, CompletionQueue sends, CompletionQueue receives, QueuePairOptions options) {
        int sendDepth = options.sendDepth();
        int receiveDepth = options.receiveDepth();
        int inline = options.inlineBytes();
        return Failures.pinning(
                "create a queue pair on " + domain.device() + " with depths " + sendDepth + " and " + receiveDepth
                        + " and " + inline + " inline bytes",
                2 * (REQUEST_BYTES + inline) * (sendDepth + receiveDepth),
                () -> new IbvQp(domain.handle(), sends.handle(), receives.handle(), sendDepth, receiveDepth, inline));
    }

    /** What the peer needs for its {@link #connect}. */
    public QueuePairAddress address() {
        return address;
    }

    public LocalPort port() {
        return port;
    }

    public QueuePairOptions options() {
        return options;
    }

    public long maxMessageBytes() {
        return link.maxMessageBytes();
    }

    /**
     * Connects to a peer whose address came by other means, taking the lower MTU and read depth. It sends
     * nothing, so a wrong address may show only when the first request fails. Each side should hear that the
     * other has connected before it sends. There is one attempt: after a failure, make a new queue pair.
     */
    public void connect(QueuePairAddress peer) {
        if (port.port().fabric() == PortInfo.Fabric.IWARP) {
            throw new IllegalStateException("connect: " + port.device() + " is iWARP; connect with RdmaConnection");
        }
        if (link.ethernet() && peer.gid().isIpv4() != address.gid().isIpv4()) {
            throw new IllegalArgumentException("connect: our GID " + address.gid() + " and the peer's " + peer.gid()
                    + " are of different IP versions; choose the same subnet on both sides");
        }
        int mtu = Math.min(address.mtu(), peer.mtu());
        int readDepth = Math.min(address.readDepth(), peer.readDepth());
        IbvQp.Route route = new IbvQp.Route(
                port.port().number(),
                peer.lid(),
                options.serviceLevel(),
                link.ethernet() || link.needsGlobalRoute() || options.trafficClass() != 0,
                peer.gid().high(),
                peer.gid().low(),
                port.gid().index(),
                options.trafficClass());
        claim("connect");
        activate("connect " + this + " from " + address.gid() + " to " + peer.gid(), pair -> {
            IbvQp.Retries retries = options.nativeRetries();
            pair.toReadyToReceive(route, peer.number(), peer.firstSequence(), mtu, readDepth, retries);
            pair.toReadyToSend(address.firstSequence(), readDepth, retries);
        });
    }

    /** Takes the one attempt at connecting. */
    void claim(String operation) {
        resource.checkOpen(operation);
        if (connecting.getAndSet(true)) {
            throw new IllegalStateException(operation + ": " + this + " was connected before; create a new one");
        }
    }

    /** Runs the state changes that make the queue pair ready to send. */
    void activate(String attempt, Consumer<IbvQp> transitions) {
        resource.run("connect", () -> {
            Failures.run(attempt, () -> transitions.accept(handle));
            poster.allowSends();
        });
    }

    /** The MTU in bytes that the two sides agreed on, from the driver. Defined once connected. */
    public int mtu() {
        return query("mtu").mtuBytes();
    }

    /** The READs in flight that the two sides agreed on, from the driver. Defined once connected. */
    public int readDepth() {
        return query("readDepth").readDepth();
    }

    /** Whether the driver says that the queue pair is in the error state, which is final. */
    public boolean hasFailed() {
        return query("hasFailed").failed();
    }

    IbvQp.Attributes query(String operation) {
        return resource.call(operation, () -> Failures.get("query " + this, handle::query));
    }

    /** How many more SENDs, WRITEs and READs can be posted now. Polling makes room. */
    public int sendSpace() {
        return sends.space();
    }

    /** How many more receives can be posted now. */
    public int receiveSpace() {
        return receives.space();
    }

    /** Offers a buffer for one of the peer's SENDs. It may be posted before connecting. */
    public void receive(long id, MemoryRegion target, long offset, long length) {
        poster.receive(id, target, offset, length);
    }

    /** Sends a message into the peer's oldest receive. */
    public void send(long id, MemoryRegion source, long offset, long length, Signal signal) {
        poster.post("send", Opcode.SEND, id, source, offset, length, null, 0, signal);
    }

    /** Like {@link #send}, but copies the bytes at once, from any segment, up to the options' inline bytes. */
    public void sendInline(long id, MemorySegment source, long offset, long length, Signal signal) {
        poster.postInline("sendInline", Opcode.SEND, id, source, offset, length, null, 0, signal);
    }

    /** Writes into the peer's memory. The peer gets no completion. */
    public void write(
            long id,
            MemoryRegion source,
            long offset,
            long length,
            RemoteRegion target,
            long targetOffset,
            Signal signal) {
        poster.post("write", Opcode.WRITE, id, source, offset, length, required(target), targetOffset, signal);
    }

    /** Like {@link #write}, but copies the bytes at once, from any segment, up to the options' inline bytes. */
    public void writeInline(
            long id,
            MemorySegment source,
            long offset,
            long length,
            RemoteRegion target,
            long targetOffset,
            Signal signal) {
        poster.postInline(
                "writeInline", Opcode.WRITE, id, source, offset, length, required(target), targetOffset, signal);
    }

    /** Reads the peer's memory into ours. A later request may start before it ends, so wait if order matters. */
    public void read(
            long id,
            MemoryRegion target,
            long offset,
            long length,
            RemoteRegion source,
            long sourceOffset,
            Signal signal) {
        poster.post("read", Opcode.READ, id, target, offset, length, required(source), sourceOffset, signal);
    }

    private static RemoteRegion required(@Nullable RemoteRegion remote) {
        return Objects.requireNonNull(remote, "the remote region is null");
    }

    /**
     * Forces the error state, in which the device flushes the unfinished requests in its own time. Some
     * drivers never flush one that is posted later; {@link #drain} leaves none out. Once closed, it does nothing.
     */
    public void abort() {
        resource.runIfOpen(() -> Failures.run("abort " + this, handle::toError));
    }

    /**
     * Aborts and closes the queue pair, and reports every unfinished request, unsignaled ones too. When this
     * returns, no buffer is touched any more and all the completions can be polled: the device's own first,
     * then {@link CompletionStatus#WR_FLUSH_ERR} for the rest, which may or may not have taken effect. It
     * does not wait for the peer.
     */
    public void drain() {
        reportUnfinished = true;
        resource.close();
    }

    Resource resource() {
        return resource;
    }

    private void destroy() {
        poster.stop();
        try {
            // Some providers erase a queue pair's completions when it is destroyed, so take them first.
            Failures.run("abort " + this, handle::toError);
            collect();
        } finally {
            // Only this call promises, on every device, that the buffers are let go. If it fails they stay held.
            Failures.run("close " + this, handle::destroy);
            retireRequests();
        }
    }

    private void retireRequests() {
        try {
            collect(); // Other providers leave them, and they must not be taken for a later queue pair's.
        } finally {
            sendCompletions.detach(sends);
            receiveCompletions.detach(receives);
            if (!reportUnfinished) {
                sendCompletions.discard(this);
                receiveCompletions.discard(this);
            }
        }
    }

    private void collect() {
        sendCompletions.collect();
        receiveCompletions.collect();
    }

    /** Like {@link #drain}, but drops the completions that were not polled. After a drain it does nothing. */
    @Override
    public void close() {
        resource.close();
    }

    @Override
    public String toString() {
        return resource.toString();
    }
}
