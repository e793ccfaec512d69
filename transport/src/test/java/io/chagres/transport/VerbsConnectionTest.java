package io.chagres.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.testing.Child;
import io.chagres.testing.Lab;
import io.chagres.transport.internal.handshake.Handshake;
import io.chagres.transport.internal.handshake.Negotiation;
import io.chagres.transport.internal.handshake.Provider;
import io.chagres.transport.internal.handshake.Steps;
import io.chagres.transport.internal.link.Link;
import io.chagres.transport.internal.link.LinkKind;
import io.chagres.transport.internal.link.Poller;
import io.chagres.transport.internal.tcp.TcpProvider;
import io.chagres.transport.internal.verbs.PinnedMemory;
import io.chagres.verbs.CompletionQueue;
import io.chagres.verbs.Device;
import io.chagres.verbs.LocalPort;
import io.chagres.verbs.Memlock;
import io.chagres.verbs.PortSelector;
import io.chagres.verbs.QueuePair;
import io.chagres.verbs.QueuePairOptions;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The contract on the real driver, within the default memlock limit, and what only this kind promises. */
@Tag(Lab.TAG)
final class VerbsConnectionTest extends ConnectionContract {
    @Override
    Kind kind() {
        return Kind.VERBS;
    }

    @Override
    Duration shortTimeout() {
        return Duration.ofSeconds(5);
    }

    @Override
    void checkNothingIsPinned() {
        assertThat(Memlock.pinned()).isZero();
    }

    private Endpoint.Builder automatic() {
        return Endpoint.builder()
                .secret(SECRET)
                .budget(budget)
                .timeout(Task.PATIENCE)
                .sharedFolder(NOWHERE);
    }

    private static long counter(String name) {
        return Lab.counters().get(name);
    }

    @Test
    void runsUnderTheDefaultMemlockLimit() {
        assertThat(Memlock.limit()).isEqualTo(8 * MIB);
    }

    @Test
    void isChosenAutomaticallyHoweverTheDeviceIsNamed() throws IOException {
        Endpoint server = listening(automatic());
        for (String device : List.of(Lab.DEVICE, Lab.address().getHostAddress() + "/32")) {
            Pair pair = connect(automatic().device(device), server);
            assertThat(pair.client().kind()).isEqualTo(Kind.VERBS);
            assertThat(pair.server().reason()).startsWith("no shm: ").doesNotContain("no verbs");
        }
        assertThat(budget.live()).isBetween(1L, 3L * 140 * KIB);
        String name = PortSelector.any().choose().gid().networkInterface();
        assertThat(connect(automatic().device(name), server).client().kind()).isEqualTo(Kind.VERBS);
    }

    @Test
    void listensBeyondLoopbackWithoutASecretOnlyByName() throws IOException {
        Endpoint.Builder open =
                Endpoint.builder().budget(budget).timeout(Task.PATIENCE).sharedFolder(NOWHERE);
        Endpoint client = closeLater(open.open());
        open.listen(new InetSocketAddress(Lab.address(), 0));
        assertThatThrownBy(open::open).isInstanceOf(IllegalStateException.class);
        Endpoint server = closeLater(open.allowUnauthenticated().open());
        assertThat(client.connect(server.address()).kind()).isEqualTo(Kind.VERBS);
    }

    @Test
    void markingsAndRetriesReachTheQueuePair() throws IOException {
        Endpoint server = listening(builder());
        Endpoint.Builder marked = builder().trafficClass(104).serviceLevel(3).partitionKey(0xffff);
        Pair pair = connect(marked.ackTimeout(Duration.ofSeconds(1)).retries(6), server);
        pair.client().send(allocate(8));
        assertThat(pair.server().receive(allocate(8))).isEqualTo(8);
        assertThatThrownBy(() -> connect(builder().partitionKey(0x8123), server))
                .isInstanceOf(KindUnavailableException.class)
                .hasMessageContaining("8123");
    }

    @Test
    void aNamedKindNeverFallsBack() throws IOException {
        Endpoint tcpOnly = listening(automatic().kind(Kind.TCP));
        assertThatThrownBy(() -> connect(builder(), tcpOnly))
                .isInstanceOf(KindUnavailableException.class)
                .hasMessageContaining("the peer asked for tcp");
        assertThatThrownBy(() -> connect(automatic().device("absent0"), listening(builder())))
                .isInstanceOf(KindUnavailableException.class)
                .hasMessageContainingAll("absent0", "the peer asked for verbs");
        assertThatThrownBy(() -> builder().device("absent0").open())
                .isInstanceOf(KindUnavailableException.class)
                .hasMessageContainingAll("absent0", Lab.DEVICE);
    }

    @Test
    void aFullPinnedBudgetGivesTcpAndTheReason() throws IOException {
        Endpoint server = listening(automatic().pinnedMemory(PinnedMemory.LEAST));
        Endpoint client = closeLater(automatic().open());
        List<Connection> connections = new ArrayList<>();
        for (int i = 0; i < 11; i++) {
            connections.add(client.connect(server.address()));
        }

        assertThat(connections.subList(0, 10)).allMatch(connection -> connection.kind() == Kind.VERBS);
        assertThat(connections.getLast().kind()).isEqualTo(Kind.TCP);
        assertThat(connections.getLast().reason())
                .contains("no verbs: on the peer's side, the 256 KiB that may be pinned");
        assertThatThrownBy(() -> connect(builder(), server)).isInstanceOf(KindUnavailableException.class);
    }

    @Test
    void aQueuePairThatCarriesNothingGivesTcp() throws IOException {

        pair(); // Loads the classes, so that the timeout below is spent on the probe.
        Endpoint server = listening(automatic().timeout(Duration.ofSeconds(12)));
        try (Poller poller = new Poller();
                SocketChannel socket = SocketChannel.open(server.address())) {
            Handshake handshake = new Handshake(socket, true, SECRET, System.nanoTime() + Task.PATIENCE.toNanos());
            handshake.greet();
            Negotiation negotiation =
                    new Negotiation(List.of(new DeafProvider(), new TcpProvider(poller, budget)), null);
            Link link = negotiation.run(handshake, () -> {}).link();
            Connection accepted = server.accept(Task.PATIENCE);
            link.abort();
            link.free();
            assertThat(accepted.kind()).isEqualTo(Kind.TCP);
            assertThat(accepted.reason()).contains("no verbs: on this side, ", "4791");
        }
    }

    /** Offers a queue pair that exists on the guest's own device but is never connected, and claims success. */
    private static final class DeafProvider implements Provider {
        @Override
        public LinkKind kind() {
            return LinkKind.VERBS;
        }

        @Override
        public String problem() {
            return null;
        }

        @Override
        public Link open(Steps steps) throws IOException, Steps.Failed {
            LocalPort port = PortSelector.any().choose();
            try (Device device = Device.open(port.device())) {
                CompletionQueue queue = device.createCompletionQueue(256);
                QueuePair pair = device.createProtectionDomain()
                        .createQueuePair(port, queue, queue, QueuePairOptions.defaults());
                byte[] address = pair.address().toBytes();
                steps.done(Steps.record().put((byte) 2)); // One port, on RoCE with IPv4.
                steps.done(Steps.record().put(address).put(address).putInt(64 * KIB));
                steps.done(Steps.record().putLong(-1)); // Nothing to READ.
                while (true) {
                    steps.done();
                }
            }
        }
    }

    @Test
    void anEndpointTellsWhatItHasPinned() throws IOException {
        Endpoint server = listening(builder());
        Pair pair = connect(builder(), server);
        Budget.trimPool(); // Frees the memory of the probe, and with it its registration.
        long bare = server.pinnedBytes();
        assertThat(bare).isEqualTo(132 * KIB);
        long before = Memlock.pinned();
        pair.server().expose(allocate(100 * KIB), Access.READ_ONLY);
        long most = bare + Memlock.pinned() - before;
        assertThat(server.pinnedBytes()).as("as the kernel counts the region").isEqualTo(most);
        server.close();
        assertThat(server.pinnedBytes()).isZero();
        assertThat(server.peakPinnedBytes()).isEqualTo(most);
    }

    @Test
    void aReadOfAPinnedRegionIsTheDevicesWorkAlone() throws IOException {
        Pair pair = pair();
        MemorySegment owned = filled(512 * KIB, 1);
        MemorySegment copy = allocate(512 * KIB);
        try (Region first = pair.server().expose(owned, Access.READ_ONLY)) {
            pair.client().read(remote(first), 0, copy); // Joins the devices, and pins the copy.
        }
        long peak = budget.peak();
        long pinnedBefore = Memlock.pinned();
        long sends = counter("rdma_sends");
        long packets = counter("rcvd_pkts");
        for (int i = 0; i < 3; i++) {
            try (Region region = pair.server().expose(owned, Access.READ_ONLY)) {
                pair.client().read(remote(region), 0, copy.fill((byte) 0));
            }
            Bytes.assertSame(copy, owned);
        }
        assertThat(counter("rdma_sends")).as("SENDs").isEqualTo(sends);
        assertThat(counter("rcvd_pkts") - packets).isGreaterThanOrEqualTo(3 * 512 / 4);
        assertThat(budget.peak())
                .as("no buffer to copy through")
                .isEqualTo(peak)
                .isLessThan(budget.live() + 100 * KIB);
        assertThat(Memlock.pinned()).isEqualTo(pinnedBefore);
    }

    @Test
    void manyReadersOfALargeRegionStayWithinASmallPinnedBudget() throws Exception {
        Pair pair = connect(
                builder().pinnedMemory(PinnedMemory.LEAST), listening(builder().pinnedMemory(PinnedMemory.LEAST)));
        MemorySegment owned = filled(MIB, 2);
        RemoteRegion region = remote(pair.server().expose(owned, Access.READ_ONLY));
        long sends = counter("rdma_sends");
        pair.client().read(region, 0, allocate(MIB));
        assertThat(counter("rdma_sends") - sends)
                .as("SENDs, of which a copy would take 1000")
                .isBetween(4L, 400L);

        AtomicLong peak = new AtomicLong();
        List<Task> readers = new ArrayList<>();
        for (int i = 0; i < 12; i++) {
            long offset = i * 50_001L;
            readers.add(Task.virtual(() -> {
                MemorySegment copy = allocate(100 * KIB);
                pair.client().read(region, offset, copy);
                peak.accumulateAndGet(Memlock.pinned(), Math::max);
                Bytes.assertSame(copy, owned.asSlice(offset, copy.byteSize()));
            }));
        }
        for (Task reader : readers) {
            reader.join();
        }
        assertThat(peak.get()).isBetween(1L, 2 * PinnedMemory.LEAST);
    }

    @Test
    void memoryThatCannotBePinnedIsCopied() throws Exception {
        Pair pair = pair();
        MemorySegment owned = filled(70 * KIB, 3);
        MemorySegment copy = allocate(70 * KIB);
        Budget.trimPool(); // No cached registration is left to make way.
        try (Device other = Device.open(Lab.DEVICE)) {
            other.createProtectionDomain().register(allocate(Memlock.limit() - Memlock.pinned() - 8 * KIB));
            pair.client().read(remote(pair.server().expose(owned, Access.READ_ONLY)), 0, copy);
            Bytes.assertSame(copy, owned);
            pair.client().exchange(owned, pair.server(), copy.fill((byte) 0));
            Bytes.assertSame(copy, owned);
            assertThat(connect(automatic(), listening(automatic())).client().reason())
                    .contains("no verbs", "memlock");
        }
    }

    @Test
    void aSenderThatCannotPinCopiesIntoAReceiverThatHas() throws Exception {
        Pair pair = pair();
        MemorySegment buffer = allocate(70 * KIB);
        MemorySegment message = filled(70 * KIB, 4);
        pair.client().exchange(Bytes.heap(70 * KIB), pair.server(), buffer);
        Budget.trimPool();
        try (Device other = Device.open(Lab.DEVICE)) {
            other.createProtectionDomain().register(allocate(Memlock.limit() - Memlock.pinned() - 8 * KIB));
            long sends = counter("rdma_sends");
            pair.client().exchange(message, pair.server(), buffer);
            Bytes.assertSame(buffer, message);
            assertThat(counter("rdma_sends") - sends).isGreaterThan(70);
        }
    }

    @Test
    void aWarmSendRegistersNothingAndFreedMemoryIsUnpinned() throws Exception {
        Pair pair = pair();
        Budget.trimPool();
        long bare = Memlock.pinned();
        try (Scope confined = Scope.open(data)) {
            MemorySegment message = Bytes.fill(confined.allocate(64 * KIB), 5);
            MemorySegment buffer = confined.allocate(64 * KIB);
            pair.client().exchange(message, pair.server(), buffer);
            String regions = regions();
            pair.client().exchange(message, pair.server(), buffer.fill((byte) 0));
            Bytes.assertSame(buffer, message);
            assertThat(regions()).isEqualTo(regions);
            assertThat(Memlock.pinned()).isGreaterThanOrEqualTo(bare + 128 * KIB);
        }
        Budget.trimPool();
        assertThat(Memlock.pinned()).isEqualTo(bare);
    }

    /** The kernel's list of regions, which numbers them in sequence. */
    private static String regions() {
        return Child.run(Task.PATIENCE, List.of("rdma", "res", "show", "mr")).ok();
    }

    @Test
    void aBurstFromManyPeersWaitsForTheSharedReceives() throws Exception {
        Endpoint server = listening(builder());
        Endpoint client = closeLater(builder().open());
        List<Pair> pairs = new ArrayList<>();
        for (int i = 0; i < 14; i++) {
            pairs.add(new Pair(client.connect(server.address()), server.accept(Task.PATIENCE)));
        }
        MemorySegment message = filled(15 * KIB, 6);
        List<Task> senders = pairs.stream()
                .map(pair -> Task.virtual(() -> pair.client().send(message)))
                .toList();
        for (Task sender : senders) {
            sender.join();
        }
        MemorySegment buffer = allocate(15 * KIB);
        for (Pair pair : pairs) {
            pair.server().receive(buffer.fill((byte) 0));
            Bytes.assertSame(buffer, message);
        }
    }
}
