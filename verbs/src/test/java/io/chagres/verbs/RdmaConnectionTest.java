package io.chagres.verbs;

import static io.chagres.verbs.Access.LOCAL_WRITE;
import static io.chagres.verbs.Access.REMOTE_READ;
import static io.chagres.verbs.Signal.ALWAYS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.testing.Child;
import io.chagres.testing.Lab;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class RdmaConnectionTest extends OnDevice {
    private static final byte[] NONE = {};

    private final RdmaListener listener = RdmaListener.listen(new InetSocketAddress(Lab.address(), 0));
    private final RdmaConnection client = RdmaConnection.resolve(listener.address(), PATIENCE);

    @AfterEach
    void closeEndpoints() {
        listener.close();
        client.close();
    }

    private static Background<Boolean> connecting(RdmaConnection connection, End end, byte[] data, Duration timeout) {
        return new Background<>(() -> {
            connection.connect(end.pair, data, timeout);
            return true;
        });
    }

    /** Gives the listener's side. */
    private RdmaConnection establish(RdmaConnection connection, End active, End passive) throws Exception {
        Background<Boolean> connected = connecting(connection, active, NONE, PATIENCE);
        RdmaConnection server = listener.next(PATIENCE).orElseThrow();
        server.accept(passive.pair, NONE, PATIENCE);
        connected.get();
        return server;
    }

    @Test
    void connectsCarriesDataAndDisconnects() throws Exception {
        assertThat(client.port()).isEqualTo(PORT);
        End a = new End(SMALL.withReadDepth(8).withTrafficClass(104));
        End b = new End(SMALL.withReadDepth(2));
        MemoryRegion source = b.region(5000, REMOTE_READ);
        byte[] bytes = fill(source.segment(), 1);
        byte[] hello = fill(scope.allocate(56), 2);

        Background<Boolean> connected = connecting(client, a, hello, PATIENCE);
        RdmaConnection server = listener.next(PATIENCE).orElseThrow();
        listener.close();
        assertThat(server.peerData()).isEqualTo(hello);
        assertThat(server.peer().getAddress()).isEqualTo(Lab.address());
        assertThat(server.port()).isEqualTo(PORT);
        server.accept(b.pair, source.remote().toBytes(), PATIENCE);
        connected.get();
        assertThat(List.of(a.pair.readDepth(), b.pair.readDepth())).containsOnly(2);
        assertThat(a.pair.query("test").trafficClass()).isEqualTo(104);

        MemoryRegion target = a.region(5000, LOCAL_WRITE);
        RemoteRegion remote = RemoteRegion.fromBytes(Arrays.copyOf(client.peerData(), RemoteRegion.BYTES));
        a.pair.read(0, target, 0, 5000, remote, 0, ALWAYS);
        assertThat(a.take(1)).containsExactly(Done.ok(0, Opcode.READ, 5000));
        assertThat(target.segment().toArray(JAVA_BYTE)).isEqualTo(bytes);

        b.pair.receive(1, b.region(1, LOCAL_WRITE), 0, 1);
        assertThat(server.awaitDisconnect(Duration.ofMillis(5))).isFalse();
        Background<Boolean> told = new Background<>(() -> server.awaitDisconnect(PATIENCE)).asleep();
        assertThat(new Background<>(() -> client.disconnect(PATIENCE)).get()).isTrue();
        assertThat(told.get()).isTrue();
        assertThat(b.take(1)).containsExactly(Done.flushed(1, Opcode.RECEIVE));
        assertThat(a.pair.hasFailed()).isTrue();
        assertThat(server.disconnect(PATIENCE)).isTrue();
    }

    @Test
    void aRejectionBringsItsData() {
        Background<Boolean> connected = connecting(client, new End(SMALL), NONE, PATIENCE);
        listener.next(PATIENCE).orElseThrow().reject(new byte[] {4, 2});
        assertThatThrownBy(connected::get)
                .cause()
                .isInstanceOf(PeerException.class)
                .hasMessageContainingAll("rdma_connect", "RDMA_CM_EVENT_REJECTED", "The peer refused");
        assertThat(client.peerData()).startsWith(4, 2);
    }

    @Test
    void aClosedPortIsRefused() {
        listener.close();
        assertThatThrownBy(() -> client.connect(new End(SMALL).pair, NONE, PATIENCE))
                .isInstanceOf(PeerException.class)
                .hasMessageContaining("Nothing listens");
    }

    @Test
    void everyWaitKeepsItsDeadline() {
        assertThat(listener.next(Duration.ofMillis(20))).isEmpty();
        Background<Boolean> connected = connecting(client, new End(SMALL), NONE, Duration.ofSeconds(2));
        RdmaConnection late = listener.next(PATIENCE).orElseThrow();
        assertThatThrownBy(connected::get)
                .cause()
                .isInstanceOf(PeerException.class)
                .hasMessageContaining("no answer within 2000 ms");
        assertThatThrownBy(() -> late.accept(new End(SMALL).pair, NONE, Duration.ofSeconds(2)))
                .isInstanceOf(PeerException.class);
    }

    @Test
    void rejectingAPeerThatHasGoneIsNoError() {
        Background<Boolean> connected = connecting(client, new End(SMALL), NONE, PATIENCE);
        RdmaConnection late = listener.next(PATIENCE).orElseThrow();
        client.close();
        assertThatThrownBy(connected::get).hasCauseInstanceOf(IllegalStateException.class);
        late.reject(NONE);
        assertThatIllegalStateException().isThrownBy(late::port);
    }

    @Test
    void closingEndsTheWaits() {
        Background<Boolean> connected = connecting(client, new End(SMALL), NONE, PATIENCE);
        try (RdmaConnection unanswered = listener.next(PATIENCE).orElseThrow()) {
            device.close();
            assertThatThrownBy(connected::get).hasCauseInstanceOf(IllegalStateException.class);
        }
        Background<Optional<RdmaConnection>> next = new Background<>(() -> listener.next(PATIENCE)).asleep();
        listener.close();
        assertThatThrownBy(next::get).hasCauseInstanceOf(IllegalStateException.class);
    }

    @Test
    void closingAQueuePairTellsThePeerAndLeavesNoDescriptor() throws Exception {
        listener.next(Duration.ZERO);
        int descriptors = LifetimeTest.openDescriptors();
        for (int round = 0; round < 10; round++) {
            End a = new End(SMALL);
            End b = new End(SMALL);
            RdmaConnection server = establish(RdmaConnection.resolve(listener.address(), PATIENCE), a, b);
            a.queue.close();
            assertThat(server.awaitDisconnect(PATIENCE)).isTrue();
            b.queue.close();
        }
        assertThat(LifetimeTest.openDescriptors()).isEqualTo(descriptors);
    }

    @Test
    void misuseIsRefused() {
        QueuePair pair = new End(SMALL).pair;
        assertThatIllegalArgumentException()
                .isThrownBy(() -> client.connect(pair, new byte[57], PATIENCE))
                .withMessageContainingAll("57", "56");
        assertThatIllegalStateException().isThrownBy(() -> client.accept(pair, NONE, PATIENCE));
        assertThatIllegalStateException().isThrownBy(() -> client.reject(NONE));
        assertThatThrownBy(() -> RdmaListener.listen(listener.address()))
                .hasMessageContainingAll("rdma_bind_addr", "EADDRINUSE", "choose another");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> RdmaConnection.resolve(InetSocketAddress.createUnresolved("lab", 1), PATIENCE));
    }

    /** Our two ends could share a mistake; Debian's C client cannot. */
    @Test
    void servesOneRoundOfDebiansRping() {
        End end = new End(SMALL);
        MemoryRegion message = end.region(16, LOCAL_WRITE);
        MemoryRegion data = end.region(64, LOCAL_WRITE);
        String port = "" + listener.address().getPort();
        String host = Lab.address().getHostAddress();
        try (Child rping =
                        Child.start(List.of("rping", "-c", "-a", host, "-p", port, "-C", "1", "-S", "64", "-V", "-v"));
                RdmaConnection server = listener.next(PATIENCE).orElseThrow()) {
            end.pair.receive(0, message, 0, 16);
            server.accept(end.pair, NONE, PATIENCE);
            for (Opcode step : List.of(Opcode.READ, Opcode.WRITE)) {
                assertThat(end.take(1)).containsExactly(Done.ok(0, Opcode.RECEIVE, 16));
                ByteBuffer in = ByteBuffer.wrap(message.segment().toArray(JAVA_BYTE));
                RemoteRegion remote = new RemoteRegion(in.getLong(0), in.getInt(12), new RemoteKey(in.getInt(8)));
                if (step == Opcode.READ) {
                    end.pair.read(1, data, 0, 64, remote, 0, ALWAYS);
                } else {
                    end.pair.write(1, data, 0, 64, remote, 0, ALWAYS);
                }
                assertThat(end.take(1)).containsExactly(Done.ok(1, step, 64));
                end.pair.receive(0, message, 0, 16);
                end.pair.sendInline(2, MemorySegment.ofArray(new byte[16]), 0, 16, Signal.ON_ERROR);
            }
            assertThat(server.awaitDisconnect(PATIENCE)).isTrue();
            assertThat(data.segment().getString(0)).startsWith("rdma-ping-0: ");
            assertThat(rping.await(PATIENCE).ok()).contains("ping data: rdma-ping-0: ");
        }
    }
}
