package io.chagres.transport.internal.verbs;

import io.chagres.memory.BudgetExceededException;
import io.chagres.memory.internal.Sizes;
import io.chagres.transport.internal.handshake.Provider;
import io.chagres.transport.internal.handshake.Rejection;
import io.chagres.transport.internal.handshake.Steps;
import io.chagres.transport.internal.link.Link;
import io.chagres.transport.internal.link.LinkKind;
import io.chagres.transport.internal.link.Poller;
import io.chagres.transport.internal.link.Settings;
import io.chagres.verbs.LocalPort;
import io.chagres.verbs.Memlock;
import io.chagres.verbs.QueuePair;
import io.chagres.verbs.QueuePairAddress;
import io.chagres.verbs.Verbs;
import io.chagres.verbs.VerbsException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Sets up {@link VerbsLink}s. It takes no path on trust, and if a port does not reach the peer, it tries the next. */
public final class VerbsProvider implements Provider {
    /** Time for the device's retries, on a fabric that drops everything, and yet for TCP afterwards. */
    private static final long PROBE_NANOS = 10_000_000_000L;

    /** How long a connection waits for pinned memory that transfers hold. */
    private static final long ROOM_NANOS = 1_000_000_000;

    private static final int SMALLEST_CHUNK = 4096;

    private final VerbsPorts ports;
    private final PinnedMemory pinned;
    private final Settings settings;
    private final Poller poller;
    private final VerbsEvents events = new VerbsEvents();
    private final Map<String, SharedDomain> domains = new HashMap<>();

    /** The memlock limit is the process's, so endpoints without a limit of their own share one count. */
    private static final class Shared {
        private static final long MOST = 1L << 30;

        /** An eighth is left for other code that pins. */
        static final PinnedMemory PINNED = new PinnedMemory(Math.min(MOST, Memlock.limit() / 8 * 7));
    }

    private VerbsProvider(VerbsPorts ports, PinnedMemory pinned, Settings settings, Poller poller) {
        this.ports = ports;
        this.pinned = pinned;
        this.settings = settings;
        this.poller = poller;
    }

    /** The provider, or one that says why this host has no RDMA for us. */
    public static Provider open(Settings settings, Poller poller) {
        // Most hosts stop here, without the cost of loading libibverbs. A library that was named may need no kernel.
        if (!Files.isDirectory(Path.of("/dev/infiniband")) && System.getProperty("chagres.verbs.library") == null) {
            return unavailable("there is no RDMA device (no /dev/infiniband)");
        }
        VerbsPorts ports;
        try {
            ports = new VerbsPorts(Verbs.devices(), settings.device());
        } catch (VerbsException | Rejection.NoKind e) {
            return unavailable(oneLine(e));
        }
        Long limit = settings.pinnedMemory();
        PinnedMemory pinned = limit == null ? Shared.PINNED.newAccount() : new PinnedMemory(limit);
        if (pinned.limit < PinnedMemory.LEAST) {
            return unavailable("the memlock limit is only " + Sizes.format(Memlock.limit())
                    + ". Raise it (ulimit -l; Docker: --ulimit memlock=-1).");
        }
        return new VerbsProvider(ports, pinned, settings, poller);
    }

    private static Provider unavailable(String problem) {
        return new Provider.Unavailable(LinkKind.VERBS, problem);
    }

    private static String oneLine(Exception failure) {
        return String.valueOf(failure.getMessage()).replaceAll("\\s*\\n\\s*", " ");
    }

    @Override
    public LinkKind kind() {
        return LinkKind.VERBS;
    }

    @Override
    public @Nullable String problem() {
        return null;
    }

    @Override
    public long pinnedBytes() {
        return pinned.live();
    }

    @Override
    public long peakPinnedBytes() {
        return pinned.peak();
    }

    @Override
    public Link open(Steps steps) throws IOException, Steps.Failed {
        List<LocalPort> candidates =
                ports.candidates(steps.handshake.socket.socket().getLocalAddress());
        List<LocalPort> tried = new ArrayList<>();
        Set<String> reasons = new LinkedHashSet<>();
        for (VerbsPorts.Pair pair : agreeOnPairs(steps, candidates)) {
            LocalPort port = candidates.get(pair.ours());
            try {
                Link link = open(steps, port);
                ports.reached(port, tried);
                return link;
            } catch (Steps.Failed e) {
                tried.add(port);
                reasons.add(e.why);
            }
        }
        throw Steps.failOnBothSides(
                reasons.isEmpty()
                        ? "the two sides' RDMA ports share no fabric and IP version. Check the device setting."
                        : String.join(" Then, ", reasons));
    }

    private static List<VerbsPorts.Pair> agreeOnPairs(Steps steps, List<LocalPort> candidates)
            throws IOException, Steps.Failed {
        byte[] ours = new byte[candidates.size()];
        for (int i = 0; i < ours.length; i++) {
            ours[i] = VerbsPorts.family(candidates.get(i));
        }
        ByteBuffer said = steps.done(Steps.record().put(ours));
        byte[] theirs = new byte[Math.min(said.remaining(), VerbsPorts.MOST)];
        said.get(theirs);
        return VerbsPorts.pairs(ours, theirs, steps.handshake.client);
    }

    private Link open(Steps steps, LocalPort port) throws IOException, Steps.Failed {
        SharedDomain shared = attempt(steps, () -> domain(port.device()));
        VerbsQueue queue = attempt(steps, () -> createQueue(shared, port));
        boolean ready = false;
        try {
            ByteBuffer said = steps.done(Steps.record()
                    .put(queue.slotPair.address().toBytes())
                    .put(queue.chunkPair.address().toBytes())
                    .putInt(pinned.chunkBytes()));
            QueuePairAddress peer = attempt(steps, () -> connect(queue.slotPair, said));
            attempt(steps, () -> connect(queue.chunkPair, said));
            int chunkBytes = Math.min(pinned.chunkBytes(), Math.max(said.getInt(), SMALLEST_CHUNK));
            VerbsLink link = new VerbsLink(shared, queue, peer, chunkBytes);
            try (Probe probe = attempt(steps, () -> new Probe(shared, port, peer))) {
                ByteBuffer offer = steps.done(probe.offer(Steps.record()));
                long patience = Math.min(PROBE_NANOS, (steps.handshake.deadline - System.nanoTime()) / 3);
                step(steps, () -> probe.accept(offer));
                step(steps, () -> probe.exchange(link.messages(), patience));
                step(steps, () -> probe.read(patience));
            }
            link.watch(steps.handshake.socket, poller);
            ready = true;
            return link;
        } finally {
            if (!ready) {
                queue.fail(new IOException("the handshake failed"));
                shared.leave(queue.group);
            }
        }
    }

    private synchronized SharedDomain domain(String device) {
        return domains.computeIfAbsent(device, name -> new SharedDomain(name, pinned, events, settings));
    }

    private VerbsQueue createQueue(SharedDomain shared, LocalPort port) throws IOException {
        if (shared.device.limits().sharedDepth() == 0) {
            throw new IOException("the RDMA device " + port.device() + " has no shared receive queues");
        }
        VerbsLink.await(ROOM_NANOS, () -> !shared.isOnlyBusy());
        QueueGroup group = shared.join();
        if (group == null) {
            throw new IOException("the " + Sizes.format(pinned.limit) + " that may be pinned has no room for another"
                    + " connection. Raise the pinned memory setting or the memlock limit (ulimit -l).");
        }
        try {
            return pinned.pinning(() -> new VerbsQueue(shared, group, port));
        } catch (RuntimeException | Error e) {
            shared.leave(group);
            throw e;
        }
    }

    /** Connects to the address that is next in a record, and returns it. */
    private static QueuePairAddress connect(QueuePair pair, ByteBuffer record) {
        byte[] bytes = new byte[QueuePairAddress.BYTES];
        record.get(bytes);
        QueuePairAddress peer = QueuePairAddress.fromBytes(bytes);
        pair.connect(peer);
        return peer;
    }

    private interface Attempt<T> {
        T run() throws IOException;
    }

    private interface Part {
        void run() throws IOException;
    }

    /** Prepares this side's part of the next step. Its failure is the port's, and leaves the handshake intact. */
    private static <T> T attempt(Steps steps, Attempt<T> attempt) throws IOException, Steps.Failed {
        try {
            return attempt.run();
        } catch (IOException
                | VerbsException
                | BudgetExceededException
                | IllegalArgumentException
                | IllegalStateException e) {
            throw steps.fail(oneLine(e));
        }
    }

    private static void step(Steps steps, Part part) throws IOException, Steps.Failed {
        attempt(steps, () -> {
            part.run();
            return true;
        });
        steps.done();
    }

    @Override
    public void close() {
        events.close();
        synchronized (this) {
            domains.values().forEach(SharedDomain::close);
        }
    }
}
