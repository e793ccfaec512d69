package io.chagres.transport;

import io.chagres.memory.BudgetExceededException;
import io.chagres.memory.internal.Sizes;
import io.chagres.verbs.Device;
import io.chagres.verbs.LocalPort;
import io.chagres.verbs.Memlock;
import io.chagres.verbs.QueuePairAddress;
import io.chagres.verbs.VerbsException;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Sets up {@link VerbsLink}s, and takes none on trust: a probe must cross each way first. */
final class VerbsCarrier implements Carrier {
    /** Time for the device's retries, on a fabric that drops everything, and yet for TCP afterwards. */
    private static final long PROBE_NANOS = 10_000_000_000L;

    private final VerbsPorts ports;
    private final PinnedMemory pinned;
    private final Settings settings;
    private final Poller poller;
    private final VerbsEvents events = new VerbsEvents();
    private final Map<String, Device> devices = new HashMap<>();

    /** The memlock limit is the process's, so endpoints without a limit of their own share one count. */
    private static final class Shared {
        private static final long MOST = 1L << 30;

        /** An eighth is left for other code that pins. */
        static final PinnedMemory PINNED = new PinnedMemory(Math.min(MOST, Memlock.limit() / 8 * 7));
    }

    private VerbsCarrier(VerbsPorts ports, PinnedMemory pinned, Settings settings, Poller poller) {
        this.ports = ports;
        this.pinned = pinned;
        this.settings = settings;
        this.poller = poller;
    }

    static Carrier open(Settings settings, Poller poller) {
        // Most hosts stop here, without the cost of loading libibverbs.
        if (!Files.isDirectory(Path.of("/dev/infiniband"))) {
            return unavailable("there is no RDMA device (no /dev/infiniband)");
        }
        VerbsPorts ports;
        try {
            ports = VerbsPorts.find(settings.device());
        } catch (VerbsException e) {
            return unavailable(oneLine(e));
        }
        if (ports.isIwarp()) {
            return unavailable("the RDMA device is iWARP, and only InfiniBand and RoCE are supported");
        }
        Long limit = settings.pinnedMemory();
        PinnedMemory pinned = limit == null ? Shared.PINNED.newAccount() : new PinnedMemory(limit);
        if (pinned.limit < PinnedMemory.LEAST) {
            return unavailable("the memlock limit is only " + Sizes.format(Memlock.limit())
                    + ". Raise it (ulimit -l; Docker: --ulimit memlock=-1).");
        }
        return new VerbsCarrier(ports, pinned, settings, poller);
    }

    private static Carrier unavailable(String problem) {
        return new Carrier.Unavailable(Kind.VERBS, problem);
    }

    private static String oneLine(Exception failure) {
        return String.valueOf(failure.getMessage()).replaceAll("\\s*\\n\\s*", " ");
    }

    @Override
    public Kind kind() {
        return Kind.VERBS;
    }

    @Override
    public @Nullable String problem() {
        return null;
    }

    @Override
    public PinnedMemory pinned() {
        return pinned;
    }

    @Override
    public Link open(Steps steps) throws IOException, Steps.Failed {
        VerbsLink link = create(steps);
        boolean ready = false;
        try {
            byte[] address = new byte[QueuePairAddress.BYTES];
            steps.done(Steps.record().put(link.pair.address().toBytes())).get(address);
            step(steps, () -> link.pair.connect(QueuePairAddress.fromBytes(address)));
            long patience = Math.min(PROBE_NANOS, (steps.handshake.deadline - System.nanoTime()) / 3);
            step(steps, () -> require(link.sendProbe(patience), link));
            step(steps, () -> require(link.receiveProbe(patience), link));
            link.watch(steps.handshake.socket, poller);
            ready = true;
            return link;
        } finally {
            if (!ready) {
                link.abort();
                link.free();
            }
        }
    }

    private VerbsLink create(Steps steps) throws IOException, Steps.Failed {
        InetAddress local = steps.handshake.socket.socket().getLocalAddress();
        try {
            LocalPort port = ports.choose(local);
            Device device = device(port.device());
            if (pinned.tryTake(VerbsLink.PINNED_BYTES, PinnedMemory.Use.CONNECTION)) {
                return new VerbsLink(device, port, events, pinned, settings);
            }
        } catch (VerbsException | BudgetExceededException | IllegalArgumentException e) {
            throw steps.fail(oneLine(e));
        }
        throw steps.fail("the " + Sizes.format(pinned.limit) + " that may be pinned has no room for another connection."
                + " Raise the pinned memory setting or the memlock limit (ulimit -l).");
    }

    private synchronized Device device(String name) {
        return devices.computeIfAbsent(name, Device::open);
    }

    private interface Part {
        void run() throws IOException;
    }

    /** Does this side's part of a step. Its failure is the kind's, and leaves the handshake intact. */
    private static void step(Steps steps, Part part) throws IOException, Steps.Failed {
        try {
            part.run();
        } catch (IOException | VerbsException | IllegalArgumentException | IllegalStateException e) {
            throw steps.fail(oneLine(e));
        }
        steps.done();
    }

    private static void require(boolean crossed, VerbsLink link) throws IOException {
        if (!crossed) {
            throw new IOException("a test message did not cross between " + link.pair.port() + " and the peer. Check"
                    + " the device setting, the MTU and the firewall (RoCE uses UDP port 4791).");
        }
    }

    @Override
    public void close() {
        events.close();
        synchronized (this) {
            devices.values().forEach(Device::close);
        }
    }
}
