package io.chagres.tools.perf;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.tools.cli.Json;
import io.chagres.tools.cli.Subcommand;
import io.chagres.tools.network.ControlChannel;
import io.chagres.tools.network.LinkOptions;
import io.chagres.verbs.Access;
import io.chagres.verbs.CompletionQueue;
import io.chagres.verbs.Device;
import io.chagres.verbs.LocalPort;
import io.chagres.verbs.MemoryRegion;
import io.chagres.verbs.Opcode;
import io.chagres.verbs.PortInfo;
import io.chagres.verbs.ProtectionDomain;
import io.chagres.verbs.QueuePair;
import io.chagres.verbs.QueuePairAddress;
import io.chagres.verbs.QueuePairOptions;
import io.chagres.verbs.RdmaConnection;
import io.chagres.verbs.RdmaListener;
import io.chagres.verbs.RemoteRegion;
import io.chagres.verbs.VerbsException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Queue pairs on one completion queue, connected by hand or through the connection manager. */
final class VerbsBackend implements Backend {
    /** What perftest takes for a latency test on common cards. */
    private static final int USUAL_INLINE_BYTES = 220;

    private final Plan plan;
    private final ControlChannel control;
    private final boolean sleeps;
    private final Scope scope = Scope.open(Budget.root());
    private final List<VerbsLane> lanes = new ArrayList<>();
    private @Nullable Resources resources;

    private record Resources(Device device, ProtectionDomain domain, CompletionQueue queue) {}

    /** Unconnected until {@link #connect}. */
    VerbsBackend(Plan plan, ControlChannel control, boolean sleeps) {
        this.plan = plan;
        this.control = control;
        this.sleeps = sleeps;
    }

    void connect(boolean client, LinkOptions link, QueuePairOptions marked) throws IOException {
        QueuePairOptions options = marked.withSendDepth(plan.sendDepth() * (plan.readsBack() ? 2 : 1))
                .withReceiveDepth(
                        plan.test().opcode != Opcode.SEND ? 1 : plan.check() ? plan.slots() + 1 : plan.receiveDepth());
        if (!plan.connectionManager()) {
            LocalPort port = link.choose(control.localAddress());
            if (port.port().fabric() == PortInfo.Fabric.IWARP) {
                throw new IllegalArgumentException(port.device() + " is iWARP, which needs -R");
            }
            while (lanes.size() < plan.queuePairs()) {
                QueuePair pair = create(port, options);
                control.send(out -> out.put(pair.address().toBytes()));
                pair.connect(
                        QueuePairAddress.fromBytes(ControlChannel.bytes(control.receive(), QueuePairAddress.BYTES)));
                addLane(pair);
            }
        } else if (client) {
            InetSocketAddress server = new InetSocketAddress(
                    control.peerAddress(), control.receive().getChar());
            while (lanes.size() < plan.queuePairs()) {
                join(RdmaConnection.resolve(server, control.timeout()), true, options);
            }
        } else {
            try (RdmaListener listener = RdmaListener.listen(new InetSocketAddress(control.localAddress(), 0))) {
                control.send(out -> out.putChar((char) listener.address().getPort()));
                while (lanes.size() < plan.queuePairs()) {
                    join(nextRequest(listener), false, options);
                }
            }
        }
    }

    private RdmaConnection nextRequest(RdmaListener listener) throws IOException {
        Watchdog watchdog = new Watchdog(control, true);
        while (true) {
            RdmaConnection request = listener.next(VerbsPath.POLL_INTERVAL).orElse(null);
            if (request != null) {
                return request;
            }
            watchdog.idle();
        }
    }

    /** The connection then closes with its queue pair. */
    private void join(RdmaConnection connection, boolean client, QueuePairOptions options) throws IOException {
        QueuePair pair;
        try {
            pair = create(connection.port(), options);
        } catch (RuntimeException e) {
            connection.close();
            throw e;
        }
        if (client) {
            connection.connect(pair, new byte[0], control.timeout());
        } else {
            connection.accept(pair, new byte[0], control.timeout());
        }
        addLane(pair);
    }

    private QueuePair create(LocalPort port, QueuePairOptions options) {
        if (resources == null) {
            Device device = Device.open(port.device());
            try {
                int capacity = plan.queuePairs() * (options.sendDepth() + options.receiveDepth());
                resources =
                        new Resources(device, device.createProtectionDomain(), device.createCompletionQueue(capacity));
            } catch (RuntimeException e) {
                device.close();
                throw e;
            }
        }
        if (plan.inline() < 0 && plan.test().isPingPong()) {
            try {
                return resources.domain.createQueuePair(
                        port, resources.queue, resources.queue, options.withInlineBytes(USUAL_INLINE_BYTES));
            } catch (VerbsException _) {
                // The device takes less inline. Any other cause will show again.
            }
        }
        return resources.domain.createQueuePair(
                port, resources.queue, resources.queue, options.withInlineBytes(Math.max(0, plan.inline())));
    }

    /** The exchange also tells each side that the other is connected and has its receives. */
    private void addLane(QueuePair pair) throws IOException {
        Subcommand.range("--size", plan.maxSize(), 1, pair.maxMessageBytes());
        Access[] access = switch (plan.test().opcode) {
            case FETCH_AND_ADD -> new Access[] {Access.REMOTE_ATOMIC};
            case WRITE -> new Access[] {Access.REMOTE_WRITE, Access.REMOTE_READ};
            default -> new Access[] {Access.LOCAL_WRITE, Access.REMOTE_READ};
        };
        MemoryRegion region = resources().domain.register(scope.allocate(plan.bufferBytes(), 4096), access);
        int receives = plan.test().opcode != Opcode.SEND
                ? 0
                : plan.check() && !plan.test().latency ? plan.slots() : pair.receiveSpace();
        for (int i = 0; i < receives; i++) {
            int slot = i % plan.slots();
            pair.receive(VerbsLane.receiveId(lanes.size(), slot), region, plan.in(slot), plan.maxSize());
        }
        Credits credits = null;
        if (plan.test() == PerfKind.SEND_BW && pair.port().port().fabric() == PortInfo.Fabric.IWARP) {
            MemoryRegion counts = resources().domain.register(scope.allocate(Credits.BYTES), Access.REMOTE_WRITE);
            credits = new Credits(pair, counts, exchange(counts), receives);
        }
        lanes.add(new VerbsLane(pair, region, exchange(region), credits));
    }

    private RemoteRegion exchange(MemoryRegion ours) throws IOException {
        control.send(out -> out.put(ours.remote().toBytes()));
        return RemoteRegion.fromBytes(ControlChannel.bytes(control.receive(), RemoteRegion.BYTES));
    }

    private Resources resources() {
        if (resources == null) {
            throw new IllegalStateException("no queue pair was created");
        }
        return resources;
    }

    @Override
    public Map<String, Object> settings() {
        QueuePair pair = lanes.getFirst().pair();
        QueuePairOptions options = pair.options();
        Map<String, Object> settings = Json.object("port", pair.port());
        if (pair.port().port().fabric() != PortInfo.Fabric.IWARP) { // Which has neither to report.
            settings.put("mtu", pair.mtu());
            settings.put("outstanding_reads", pair.readDepth());
        }
        settings.put("tx_depth", plan.sendDepth());
        settings.put("inline_size", options.inlineBytes());
        settings.put("tclass", options.trafficClass());
        settings.put("rdma_cm", plan.connectionManager());
        return settings;
    }

    @Override
    public List<MemorySegment> buffers() {
        return lanes.stream().map(lane -> lane.region().segment()).toList();
    }

    @Override
    public Path path() {
        return new VerbsPath(plan, lanes.getFirst(), resources().queue, control, sleeps);
    }

    @Override
    public Measurement stream(Round round, boolean active) throws IOException {
        return new VerbsStream(plan, round, lanes, resources().queue, control, sleeps).run(active);
    }

    @Override
    public void close() {
        try (Scope _ = scope) {
            if (resources != null) {
                resources.device.close();
            }
        }
    }
}
