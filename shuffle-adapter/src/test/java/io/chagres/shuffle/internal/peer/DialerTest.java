package io.chagres.shuffle.internal.peer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.transport.Connection;
import io.chagres.transport.Endpoint;
import io.chagres.transport.TransportTimeoutException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.spark.storage.BlockManagerId;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import scala.Option;

/** Who is waited for, and who is tried again when. The clock is the test's. */
class DialerTest {
    private final AtomicLong now = new AtomicLong();
    private final Dialer dialer = new Dialer(now::get);
    private final AtomicInteger dials = new AtomicInteger();
    private Endpoint endpoint;
    private ServerSocket silent;

    @BeforeEach
    void listen() throws IOException {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        endpoint = Endpoint.builder().listen(new InetSocketAddress(loopback, 0)).open();
        silent = new ServerSocket(0, 50, loopback);
    }

    @AfterEach
    void close() throws IOException {
        endpoint.close();
        silent.close();
    }

    private static BlockManagerId peer(int number) {
        return BlockManagerId.apply("" + number, "127.0.0.1", 1, Option.empty());
    }

    private PeerConnection shared(Connection connection) {
        return new BlockServer(endpoint, null, null, Duration.ofMinutes(1), (_, _) -> {}).serve(connection);
    }

    @Test
    void aPeerThatHasConnectedIsNotDialled() throws Exception {
        PeerConnection theirs = shared(endpoint.connect(endpoint.address()));
        dialer.adopt("1", theirs, false);
        assertThat(dialer.connection(peer(1), this::answers)).isSameAs(theirs);
        assertThat(dials).hasValue(0);
        theirs.close();
        assertThat(dialer.connection(peer(1), this::answers).isOpen()).isTrue();
        assertThat(dials).hasValue(1);
    }

    @Test
    void silentPeersThatConnectByThemselvesNoLongerKeepOthersFromBeingAwaited() throws Exception {
        for (int number = 0; number < 3; number++) {
            BlockManagerId location = peer(number);
            assertThatThrownBy(() -> dialer.connection(location, this::timesOut))
                    .isInstanceOf(TransportTimeoutException.class);
        }
        dialer.adopt("1", answers(), false);
        assertThat(dialer.connection(peer(3), this::answers).isOpen()).isTrue();
    }

    @Test
    void ofTwoConnectionsWithOnePeerThePreferredIsUsed() throws Exception {
        PeerConnection own = dialer.connection(peer(1), this::answers);
        PeerConnection theirs = answers();
        dialer.adopt("1", theirs, false);
        assertThat(dialer.connection(peer(1), this::answers)).isSameAs(own);
        dialer.adopt("1", theirs, true);
        assertThat(dialer.connection(peer(1), this::answers)).isSameAs(theirs);
    }

    private PeerConnection answers() throws IOException {
        dials.incrementAndGet();
        return shared(endpoint.connect(endpoint.address()));
    }

    private PeerConnection timesOut() throws IOException {
        dials.incrementAndGet();
        try (Endpoint hasty = Endpoint.builder().timeout(Duration.ofMillis(20)).open()) {
            return shared(hasty.connect((InetSocketAddress) silent.getLocalSocketAddress()));
        }
    }

    /** Asks until the connection that is being made in the background is there. */
    private PeerConnection eventually(int number) throws Exception {
        for (int tries = 0; tries < 3000; tries++) {
            try {
                return dialer.connection(peer(number), this::answers);
            } catch (IOException e) {
                Thread.sleep(10);
            }
        }
        throw new AssertionError("peer " + number + " was never connected");
    }

    @Test
    void aPeerHasOneConnectionUntilThatEnds() throws Exception {
        List<FutureTask<PeerConnection>> tasks = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            tasks.add(new FutureTask<>(() -> dialer.connection(peer(0), this::answers)));
            Thread.startVirtualThread(tasks.getLast());
        }
        PeerConnection first = tasks.getFirst().get();
        for (FutureTask<PeerConnection> task : tasks) {
            assertThat(task.get()).isSameAs(first);
        }
        assertThat(dials).hasValue(1);
        first.close();
        assertThat(dialer.connection(peer(0), this::answers).isOpen()).isTrue();
    }

    @Test
    void afterAFewSilentPeersNobodyWaitsUntilTheyAnswerAgain() throws Exception {
        for (int number = 0; number < 3; number++) {
            BlockManagerId location = peer(number);
            assertThatThrownBy(() -> dialer.connection(location, this::timesOut))
                    .isInstanceOf(TransportTimeoutException.class);
        }
        CompletableFuture<Boolean> gate = new CompletableFuture<>();
        assertThatThrownBy(() -> dialer.connection(peer(3), () -> {
                    gate.join();
                    return answers();
                }))
                .hasMessageContaining("in the background");
        gate.complete(true);
        assertThat(eventually(3).isOpen()).isTrue();

        assertThatThrownBy(() -> dialer.connection(peer(0), this::answers))
                .isInstanceOf(TransportTimeoutException.class);
        assertThat(dials).as("it is left alone for a while").hasValue(4);
        now.addAndGet(Duration.ofMinutes(1).toNanos());
        assertThat(eventually(0).isOpen()).isTrue();
        assertThat(dialer.connection(peer(4), this::answers).isOpen()).isTrue();
    }
}
