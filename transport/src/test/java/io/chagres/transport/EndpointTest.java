package io.chagres.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.memory.Budget;
import io.chagres.transport.internal.tcp.TcpLink;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Opening, choosing a kind, and closing. A device name that no host has makes verbs unavailable everywhere. */
final class EndpointTest extends Fixture {
    @Override
    Endpoint.Builder builder() {
        return super.builder().device("absent0").sharedFolder(NOWHERE);
    }

    @Test
    void theAutomaticChoiceFallsBackAndSaysWhy() throws IOException {
        Pair pair = pair();
        assertThat(pair.client().kind()).isEqualTo(Kind.TCP);
        assertThat(pair.client().reason())
                .startsWith("no shm: on this side, there is no /absent; no verbs: ")
                .doesNotContain("\n");
        assertThat(budget.live()).isEqualTo(2 * TcpLink.BUFFER_BYTES);
    }

    @Test
    void eitherSideMayAskForTcp() throws IOException {
        Pair pair = connect(builder(), listening(builder().kind(Kind.TCP)));
        assertThat(pair.client().reason()).isEqualTo("the peer asked for tcp");
        assertThat(pair.server().reason()).isEqualTo("tcp was asked for");
    }

    @Test
    void aNamedKindThatCannotWorkFailsAtOpen() {
        assertThatThrownBy(() -> builder().kind(Kind.VERBS).open())
                .isInstanceOf(KindUnavailableException.class)
                .hasMessageStartingWith("open: verbs was asked for, but ");
    }

    @Test
    void listeningBeyondLoopbackNeedsASecret() {
        assertThatThrownBy(() ->
                        Endpoint.builder().listen(new InetSocketAddress(0)).open())
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContainingAll("secret", "allowUnauthenticated");
    }

    @Test
    void badSettingsAreNamed() throws IOException {
        InetSocketAddress unresolved = InetSocketAddress.createUnresolved("nowhere.invalid", 1);
        assertThatThrownBy(() -> builder().secret(new byte[0])).hasMessageStartingWith("secret:");
        assertThatThrownBy(() -> builder().timeout(Duration.ZERO)).hasMessageStartingWith("timeout:");
        assertThatThrownBy(() -> builder().pinnedMemory(-1)).hasMessageStartingWith("pinnedMemory:");
        assertThatThrownBy(() -> builder().trafficClass(256)).hasMessage("trafficClass: 256 is not from 0 to 255");
        assertThatThrownBy(() -> builder().serviceLevel(16)).hasMessageStartingWith("serviceLevel:");
        assertThatThrownBy(() -> builder().partitionKey(-1)).hasMessageStartingWith("partitionKey:");
        assertThatThrownBy(() -> builder().ackTimeout(Duration.ZERO)).hasMessageStartingWith("ackTimeout:");
        assertThatThrownBy(() -> builder().retries(8)).hasMessageStartingWith("retries:");
        assertThatThrownBy(() -> builder().device(" ")).hasMessageStartingWith("device:");
        assertThatThrownBy(() -> builder().listen(unresolved)).hasMessageContaining("nowhere.invalid");
        Endpoint client = closeLater(builder().open());
        assertThatThrownBy(client::address).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(() -> client.connect(unresolved)).isInstanceOf(TransportException.class);
    }

    @Test
    void anEndlessTimeoutDoesNotOverflow() throws IOException {
        Duration endless = ChronoUnit.FOREVER.getDuration();
        Pair pair = connect(builder().timeout(endless), listening(builder().timeout(endless)));
        pair.client().send(allocate(1));
        assertThat(pair.server().receive(allocate(1), endless)).isEqualTo(1);
    }

    @Test
    void aPortInUseIsNamedAndIsFreeAfterClose() throws IOException {
        Endpoint first = listening(builder());
        connect(builder(), first);
        assertThatThrownBy(() -> builder().listen(first.address()).open())
                .isInstanceOf(TransportException.class)
                .hasMessageContaining(":" + first.address().getPort());
        first.close();
        assertThat(closeLater(builder().listen(first.address()).open()).address())
                .isEqualTo(first.address());
    }

    @Test
    void aBudgetThatIsTooSmallIsReportedToBothSides() throws Exception {
        try (Budget small = budget.child("small", TcpLink.BUFFER_BYTES);
                Endpoint server = builder().budget(small).listen(LOOPBACK).open()) {
            Pair first = connect(builder(), server);
            assertThatThrownBy(() -> connect(builder(), server))
                    .isExactlyInstanceOf(TransportException.class)
                    .hasMessageContainingAll("on the peer's side", "small");
            first.server().close();
            assertThat(connect(builder(), server).client().isOpen()).isTrue();
        }
    }

    @Test
    void manyClientsConnectAtOnce() throws Exception {
        Endpoint server = listening(builder());
        Endpoint client = closeLater(builder().open());
        List<Task> tasks = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            tasks.add(Task.virtual(() -> client.connect(server.address()).send(Bytes.heap(3))));
        }
        for (Task task : tasks) {
            task.join();
        }
        for (int i = 0; i < tasks.size(); i++) {
            assertThat(server.accept(Task.PATIENCE).receive(Bytes.heap(3))).isEqualTo(3);
        }
    }

    @Test
    void acceptSurvivesTimeoutAndInterruptAndEndsAtClose() throws Exception {
        Endpoint server = listening(builder());
        assertThatThrownBy(() -> server.accept(Duration.ZERO)).isInstanceOf(TransportTimeoutException.class);
        Task interrupted = Task.virtual(() -> server.accept(Task.PATIENCE)).parked();
        interrupted.thread.interrupt();
        assertThat(interrupted.failure()).isInstanceOf(InterruptedIOException.class);

        Pair pair = connect(builder(), server);
        Task waiting = Task.platform(() -> server.accept(Task.PATIENCE)).parked();
        Thread.currentThread().interrupt();
        server.close();
        assertThat(Thread.interrupted()).isTrue();
        assertThat(waiting.failure()).isExactlyInstanceOf(TransportException.class);
        assertThat(pair.server().isOpen()).isFalse();
    }
}
