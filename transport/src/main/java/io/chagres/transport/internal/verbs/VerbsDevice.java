package io.chagres.transport.internal.verbs;

import static io.chagres.verbs.Access.REMOTE_READ;
import static io.chagres.verbs.Access.REMOTE_WRITE;

import io.chagres.memory.BudgetExceededException;
import io.chagres.memory.internal.Log;
import io.chagres.transport.internal.link.Device;
import io.chagres.transport.internal.link.Rights;
import io.chagres.transport.internal.link.Waiter;
import io.chagres.transport.internal.verbs.PinnedMemory.Use;
import io.chagres.verbs.LocalPort;
import io.chagres.verbs.MemoryRegion;
import io.chagres.verbs.ProtectionDomain;
import io.chagres.verbs.QueuePairAddress;
import io.chagres.verbs.VerbsException;
import io.chagres.verbs.internal.pinning.Pages;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.Objects;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * One connection's one-sided access. A remote key is guessable and works from any queue pair of its protection domain,
 * so each peer gets a domain and a queue pair of its own, at first use. Memory has remote access for exactly as long as
 * it is granted. Any thread may call.
 */
final class VerbsDevice implements Device {
    /** The least that is worth a window of its own. */
    private static final long SMALLEST_WINDOW = 16 << 10;

    private static final int SEQUENCE_BITS = 24;

    private final SharedDomain shared;
    private final PinnedMemory pinned;
    private final LocalPort port;
    private final QueuePairAddress peer;
    private final int depth;
    private final Use use;
    private final Teardown teardown = new Teardown();

    private @Nullable Domain domain;
    private @Nullable TransferQueue queue;
    private boolean attached;
    private boolean stopped;

    private record Domain(ProtectionDomain handle, Registrations registrations) {}

    /** Takes the address of any of the peer's queue pairs, and the use that the new one counts as. */
    VerbsDevice(SharedDomain shared, LocalPort port, QueuePairAddress peer, int depth, Use use) {
        this.shared = shared;
        this.pinned = shared.pinned;
        this.port = port;
        this.peer = peer;
        this.depth = depth;
        this.use = use;
    }

    private synchronized Domain domain() {
        if (domain == null) {
            ProtectionDomain handle = shared.device.createProtectionDomain();
            teardown.add(handle::close);
            domain = new Domain(handle, new Registrations(handle, pinned));
            teardown.add(domain.registrations::close);
        }
        return domain;
    }

    @Override
    public synchronized long token() {
        long cost = TransferQueue.pinnedBytes(depth);
        if (queue == null && !stopped && pinned.tryTake(cost, use)) {
            try {
                queue = pinned.pinning(() -> new TransferQueue(domain().handle, port, shared, depth));
                teardown.add(() -> pinned.give(cost, use));
                teardown.add(queue::free);
            } catch (VerbsException e) {
                Registrations.warn(e);
            } catch (BudgetExceededException e) {
                // The bytes take the control lane, which needs no more memory.
            } finally {
                if (queue == null) {
                    pinned.give(cost, use);
                }
            }
        }
        if (queue == null || stopped) {
            return DECLINED;
        }
        QueuePairAddress address = queue.pair.address();
        return (long) address.number() << SEQUENCE_BITS | address.firstSequence();
    }

    @Override
    public synchronized boolean attach(long token) throws ProtocolException {
        if (token >>> (2 * SEQUENCE_BITS) != 0) {
            throw new ProtocolException("it sent a garbled address of a queue pair");
        }
        if (!attached && !stopped && queue != null) {
            int sequence = (int) token & ((1 << SEQUENCE_BITS) - 1);
            try {
                queue.pair.connect(new QueuePairAddress(
                        (int) (token >>> SEQUENCE_BITS),
                        sequence,
                        peer.lid(),
                        peer.gid(),
                        peer.mtu(),
                        peer.readDepth()));
                attached = true;
            } catch (VerbsException e) {
                Registrations.warn(e);
                stop(); // A queue pair has one attempt.
            }
        }
        return attached;
    }

    private final class Exposed implements Grant {
        private final MemoryRegion region;
        private final Use counted;

        Exposed(MemoryRegion region, Use counted) {
            this.region = region;
            this.counted = counted;
        }

        @Override
        public Target target() {
            var remote = region.remote();
            return new Target(remote.address(), remote.key().value(), remote.byteSize());
        }

        @Override
        public void close() {
            try {
                region.close();
            } catch (VerbsException e) {
                // The region keeps its loan, so the memory is never reused under the device.
                Log.TRANSPORT.log(Level.ERROR, "could not unpin " + region, e);
            } finally {
                pinned.give(Pages.touchedBy(region.segment()), counted);
            }
        }
    }

    @Override
    public @Nullable Grant grant(MemorySegment segment, Rights access) {
        return expose(segment, access, Use.EXPOSED);
    }

    @Override
    public @Nullable Grant grantWindow(MemorySegment segment, Rights access) {
        long most = Math.min(pinned.windowBytes(), pinned.room(Use.AWAITING_PEER) - 2 * Pages.BYTES);
        return most < Math.min(segment.byteSize(), SMALLEST_WINDOW)
                ? null
                : expose(segment.asSlice(0, Math.min(segment.byteSize(), most)), access, Use.AWAITING_PEER);
    }

    private @Nullable Grant expose(MemorySegment bytes, Rights access, Use counted) {
        if (!pinned.tryTake(Pages.touchedBy(bytes), counted)) {
            return null;
        }
        Grant grant = null;
        try {
            ProtectionDomain handle = domain().handle;
            MemoryRegion region = pinned.pinning(() -> switch (access) {
                case READ_ONLY -> handle.register(bytes, REMOTE_READ);
                case WRITE_ONLY -> handle.register(bytes, REMOTE_WRITE);
                case READ_WRITE -> handle.register(bytes, REMOTE_READ, REMOTE_WRITE);
            });
            grant = new Exposed(region, counted);
        } catch (VerbsException e) {
            Registrations.warn(e);
        } finally {
            if (grant == null) {
                pinned.give(Pages.touchedBy(bytes), counted);
            }
        }
        return grant;
    }

    @Override
    public @Nullable Transfer start(
            Rights direction, Target target, MemorySegment local, Waiter waiter, boolean patient)
            throws IOException, InterruptedException, TimeoutException {
        boolean read = direction == Rights.READ_ONLY;
        long least = Math.min(local.byteSize(), SMALLEST_WINDOW);
        Pinner pinner = new Pinner(domain().registrations, pinned, Use.TRANSFER, waiter);
        Registrations.Pin pin;
        while ((pin = pinner.pin(local, least, read, patient)) == null) {
            if (!patient || pinner.mustCopy()) {
                return null;
            }
            if (!waiter.spin()) {
                waiter.park();
            }
        }
        return queue().post(read, pin, target, waiter);
    }

    private synchronized TransferQueue queue() {
        return Objects.requireNonNull(queue);
    }

    /** Fails the transfers under way, and all later ones. */
    synchronized void stop() {
        stopped = true;
        if (queue != null) {
            queue.fail(new IOException("the connection has ended"));
        }
    }

    /** Called once every grant has been closed and no transfer is under way. */
    synchronized void free() {
        teardown.run();
    }
}
