package io.chagres.verbs;

import io.chagres.ffi.verbs.IbvAh;
import io.chagres.ffi.verbs.IbvContext;
import io.chagres.ffi.verbs.IbvQp;
import io.chagres.memory.Budget;
import io.chagres.verbs.internal.Checks;
import io.chagres.verbs.internal.sync.Resource;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/**
 * One end of a reliable connection, or a sender and receiver of datagrams. Requests finish in the order of
 * posting, receives among themselves and the rest among themselves. Each carries an {@code id} of the
 * caller's choice, which its completion gives back. Leave a request's bytes alone until then.
 *
 * <p>A post neither blocks nor allocates. It throws {@link IllegalStateException} if its queue is full: see
 * {@link #sendSpace}. One request moves at most {@link #maxMessageBytes}. Any thread may call.
 */
public final class QueuePair implements AutoCloseable {
    /** A received datagram starts this far into its buffer, after the routing header. Its length includes that. */
    public static final int DATAGRAM_HEADER_BYTES = 40;

    private final QueuePairPlan plan;
    private final IbvContext.PortAttributes link;
    private final WorkQueue sends;
    private final WorkQueue receives;
    private final Budget.Reservation charge;
    private final IbvQp handle;
    private final QueuePairAddress address;
    private final Resource resource;
    private final Sender sender;
    private final Receiver receiver;
    private final RequestChain single = new RequestChain(1, 1);
    private final AtomicBoolean connecting = new AtomicBoolean();
    private volatile boolean reportUnfinished;

    QueuePair(QueuePairPlan plan) {
        Device device = plan.domain().device();
        QueuePairOptions options = plan.options();
        this.plan = plan;
        link = device.queries().port(plan.port().port().number());
        sends = new WorkQueue(this, plan.sends(), options.sendDepth(), options.maxBuffers());
        receives = new WorkQueue(this, plan.receives(), plan.receiveDepth(), options.maxBuffers());
        charge = device.budget().reserve(plan.nativeBytes());
        try {
            plan.sends().attach(sends);
            plan.receives().attach(receives);
            handle = plan.createHandle();
        } catch (RuntimeException e) {
            plan.sends().detach(sends);
            plan.receives().detach(receives);
            charge.close();
            throw e;
        }
        address = new QueuePairAddress(
                handle.number(),
                ThreadLocalRandom.current().nextInt(QueuePairAddress.MAX_24_BITS),
                link.lid(),
                plan.port().gid().gid(),
                Math.clamp(link.mtuBytes(), 256, options.mtu()),
                Math.min(options.readDepth(), device.limits().readDepth()));
        resource = new Resource("queue pair " + address.number() + " on " + device, this::destroy);
        sender = new Sender(plan, resource, handle, sends, plan.datagrams() ? address.mtu() : link.maxMessageBytes());
        receiver = new Receiver(plan.domain(), resource, receives, handle::postReceives);
    }

    /** Makes the queue pair take receives, or closes it. */
    void initialize(int partitionKeyIndex) {
        Device device = plan.domain().device();
        int number = plan.port().port().number();
        device.events().name(handle.identity(), this);
        if (plan.shared() != null) {
            plan.receives().share(this, true);
        }
        try {
            if (plan.datagrams()) {
                activate(
                        "initialize " + this,
                        pair -> pair.toReadyForDatagrams(
                                number, partitionKeyIndex, plan.queueKey(), address.firstSequence()));
            } else {
                Failures.run(
                        "initialize " + this,
                        () -> handle.toInit(
                                number, partitionKeyIndex, device.limits().atomics()));
            }
        } catch (RuntimeException e) {
            try (QueuePair _ = this) {
                throw e;
            }
        }
    }

    /** What the peer needs for its {@link #connect}. */
    public QueuePairAddress address() {
        return address;
    }

    public LocalPort port() {
        return plan.port();
    }

    public QueuePairOptions options() {
        return plan.options();
    }

    public long maxMessageBytes() {
        return plan.datagrams() ? address.mtu() : link.maxMessageBytes();
    }

    /**
     * Connects to a peer whose address came by other means, taking the lower MTU and read depth. It sends
     * nothing, so a wrong address may show only when the first request fails. Each side should hear that the
     * other has connected before it sends. There is one attempt: after a failure, make a new queue pair.
     */
    public void connect(QueuePairAddress peer) {
        if (port().port().fabric() == PortInfo.Fabric.IWARP) {
            throw new IllegalStateException("connect: " + port().device() + " is iWARP; connect with RdmaConnection");
        }
        IbvQp.Route route = plan.route("connect", link, peer);
        int mtu = Math.min(address.mtu(), peer.mtu());
        int readDepth = Math.min(address.readDepth(), peer.readDepth());
        claim("connect");
        activate("connect " + this + " from " + address.gid() + " to " + peer.gid(), pair -> {
            IbvQp.Retries retries = options().nativeRetries();
            pair.toReadyToReceive(route, peer.number(), peer.firstSequence(), mtu, readDepth, retries);
            pair.toReadyToSend(address.firstSequence(), readDepth, retries);
        });
    }

    /** Takes the one attempt at connecting. */
    void claim(String operation) {
        resource.checkOpen(operation);
        if (plan.datagrams()) {
            throw new IllegalStateException(operation + ": " + this + " carries datagrams; use createAddressHandle");
        }
        if (connecting.getAndSet(true)) {
            throw new IllegalStateException(operation + ": " + this + " was connected before; create a new one");
        }
    }

    /** Runs the state changes that make the queue pair ready to send. */
    void activate(String attempt, Consumer<IbvQp> transitions) {
        resource.run("connect", () -> {
            Failures.run(attempt, () -> transitions.accept(handle));
            sender.start();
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
        receiver.receive(id, target, offset, length);
    }

    /** Sends a message into the peer's oldest receive. */
    public void send(long id, MemoryRegion source, long offset, long length, Signal signal) {
        sender.post("send", Opcode.SEND, id, source, offset, length, null, 0, signal);
    }

    /** Like {@link #send}, but copies the bytes at once, from any segment, up to the options' inline bytes. */
    public void sendInline(long id, MemorySegment source, long offset, long length, Signal signal) {
        sender.postInline("sendInline", Opcode.SEND, id, source, offset, length, null, 0, signal);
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
        sender.post(
                "write", Opcode.WRITE, id, source, offset, length, RemoteRegion.required(target), targetOffset, signal);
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
        sender.postInline(
                "writeInline",
                Opcode.WRITE,
                id,
                source,
                offset,
                length,
                RemoteRegion.required(target),
                targetOffset,
                signal);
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
        sender.post(
                "read", Opcode.READ, id, target, offset, length, RemoteRegion.required(source), sourceOffset, signal);
    }

    /** Like {@link #send}, with a number that the peer finds in its completion. Not on iWARP. */
    public void sendWithImmediate(long id, MemoryRegion source, long offset, long length, int value, Signal signal) {
        synchronized (single) {
            sender.post(single.clear()
                    .send(id, signal)
                    .buffer(source, offset, length)
                    .immediate(value));
        }
    }

    /** Like {@link #write}, but also uses up a receive of the peer's, to bring it this number. Not on iWARP. */
    public void writeWithImmediate(
            long id,
            MemoryRegion source,
            long offset,
            long length,
            RemoteRegion target,
            long targetOffset,
            int value,
            Signal signal) {
        synchronized (single) {
            single.clear().write(id, target, targetOffset, signal);
            sender.post(single.buffer(source, offset, length).immediate(value));
        }
    }

    /** Replaces an aligned {@code long} of the peer's if it is as expected. Its old value comes to {@code old}. */
    public void compareAndSwap(
            long id,
            MemoryRegion old,
            long offset,
            RemoteRegion target,
            long targetOffset,
            long expected,
            long replacement,
            Signal signal) {
        synchronized (single) {
            single.clear().compareAndSwap(id, target, targetOffset, expected, replacement, signal);
            sender.post(single.buffer(old, offset, Long.BYTES));
        }
    }

    /** Adds to an aligned {@code long} of the peer's. Its old value comes to {@code old}. */
    public void fetchAndAdd(
            long id,
            MemoryRegion old,
            long offset,
            RemoteRegion target,
            long targetOffset,
            long addend,
            Signal signal) {
        synchronized (single) {
            single.clear().fetchAndAdd(id, target, targetOffset, addend, signal);
            sender.post(single.buffer(old, offset, Long.BYTES));
        }
    }

    /** Finds the way to a datagram queue pair that was created with {@code queueKey}, marked as the options say. */
    public AddressHandle createAddressHandle(QueuePairAddress peer, int queueKey) {
        String operation = "createAddressHandle";
        Checks.queueKey(operation, queueKey);
        IbvQp.Route route = plan.route(operation, link, peer);
        return resource.call(operation, () -> {
            IbvAh way = Failures.get(
                    "reach " + peer.gid(), () -> new IbvAh(plan.domain().handle(), route));
            return new AddressHandle(resource, sender, way, peer, queueKey);
        });
    }

    /** Sends a datagram of at most one MTU. It may be lost, and is if the peer has no receive posted. */
    public void sendTo(long id, MemoryRegion source, long offset, long length, AddressHandle peer, Signal signal) {
        synchronized (single) {
            sender.post(single.clear().sendTo(id, peer, signal).buffer(source, offset, length));
        }
    }

    /**
     * Posts a chain with one call into the driver. If any request is wrong, or there is no room for all, none
     * is posted. If the driver refuses one, the {@link VerbsException} tells how many are not posted.
     */
    public void post(RequestChain chain) {
        synchronized (chain) {
            if (chain.size() > 0 && chain.request(0).opcode == Opcode.RECEIVE) {
                receiver.post(chain);
            } else {
                sender.post(chain);
            }
        }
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
        sender.stop();
        receiver.stop();
        plan.domain().device().events().forget(handle.identity());
        try {
            // Some providers erase a queue pair's completions when it is destroyed, so take them first.
            Failures.run("abort " + this, handle::toError);
            collect();
        } finally {
            // Only this call promises, on every device, that the buffers are let go. If it fails they stay held.
            Failures.run("close " + this, handle::destroy);
            charge.close();
            retireRequests();
        }
    }

    private void retireRequests() {
        try {
            collect(); // Other providers leave them, and they must not be taken for a later queue pair's.
        } finally {
            plan.sends().detach(sends);
            plan.receives().detach(receives);
            plan.receives().share(this, false);
            if (!reportUnfinished) {
                plan.sends().discard(this);
                plan.receives().discard(this);
            }
        }
    }

    private void collect() {
        plan.sends().collect();
        plan.receives().collect();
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
