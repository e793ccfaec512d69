package io.chagres.transport;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.transport.internal.handshake.Handshake;
import io.chagres.transport.internal.handshake.Listener;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

/** Who gets a connection, and what the others cost. */
final class HandshakeTest extends Fixture {
    private static final int GREETING = 40;
    private static final byte TCP = 1;

    /** The relay and the scripts below know only this kind's steps. */
    @Override
    Endpoint.Builder builder() {
        return super.builder().kind(Kind.TCP);
    }

    private static byte[] greeting(int version, int purpose) {
        return Handshake.allocate(GREETING)
                .put("CHGR".getBytes(ISO_8859_1))
                .putShort((short) version)
                .put((byte) purpose)
                .put((byte) 1)
                .array();
    }

    private Socket dial(Endpoint server) throws IOException {
        Socket socket = closeLater(
                new Socket(server.address().getAddress(), server.address().getPort()));
        socket.setSoTimeout((int) Task.PATIENCE.toMillis());
        return socket;
    }

    private static void assertDropped(Socket socket) throws IOException {
        try {
            assertThat(socket.getInputStream().readAllBytes()).hasSizeLessThan(200);
        } catch (SocketException e) {
            assertThat(e).hasMessageContaining("reset");
        }
    }

    private void assertNobodyGotIn(Endpoint server) throws Exception {
        assertThatThrownBy(() -> server.accept(Duration.ofMillis(20))).isInstanceOf(TransportTimeoutException.class);
        Task.eventually("the memory is back", () -> budget.live() == 0);
        assertThat(connect(builder(), server).server().isOpen()).isTrue();
    }

    /** A server of the test's own, which does {@code body} to its first client. */
    private InetSocketAddress impostor(Behaviour body) throws IOException {
        ServerSocket listener = closeLater(new ServerSocket(0, 1, LOOPBACK.getAddress()));
        Task.virtual(() -> {
            try (Socket socket = listener.accept()) {
                body.on(socket);
                socket.getInputStream().readAllBytes();
            }
        });
        return (InetSocketAddress) listener.getLocalSocketAddress();
    }

    private interface Behaviour {
        void on(Socket socket) throws IOException;
    }

    @Test
    void anotherSecretOrNoneIsTurnedAway() throws Exception {
        Endpoint server = listening(builder());
        for (byte[] secret : List.of(new byte[] {1}, Arrays.copyOf(SECRET, SECRET.length + 1))) {
            assertThatThrownBy(() -> connect(builder().secret(secret), server))
                    .isInstanceOf(AuthenticationException.class)
                    .hasMessageContainingAll(":" + server.address().getPort(), "different secrets");
        }
        assertThatThrownBy(() -> connect(Endpoint.builder(), server))
                .isInstanceOf(AuthenticationException.class)
                .hasMessageContaining("needs a secret");
        assertThat(budget.peak()).as("memory spent on strangers").isZero();
        assertNobodyGotIn(server);
    }

    @Test
    void aClientWithASecretWillNotSettleForNone() throws Exception {
        Endpoint server = listening(Endpoint.builder());
        assertThatThrownBy(() -> connect(builder(), server))
                .isInstanceOf(AuthenticationException.class)
                .hasMessageContaining("the peer has none");
        assertThat(connect(Endpoint.builder(), server).client().isOpen()).isTrue();
    }

    @Test
    void aClientIsNotFooledByItsOwnWords() throws Exception {
        InetSocketAddress mirror = impostor(socket -> socket.getInputStream().transferTo(socket.getOutputStream()));
        assertThatThrownBy(() -> closeLater(builder().open()).connect(mirror))
                .isInstanceOf(AuthenticationException.class);
    }

    @Test
    void aRecordedHandshakeHoldsNoSecretAndWorksOnlyOnce() throws Exception {
        Endpoint server = listening(builder());
        Relay relay = closeLater(new Relay(server.address(), Relay.Flip.NONE));
        closeLater(builder().open()).connect(relay.address()).close();
        server.accept(Task.PATIENCE).close();
        assertThat(relay.fromClient.toString(ISO_8859_1) + relay.fromServer.toString(ISO_8859_1))
                .doesNotContain(new String(SECRET, ISO_8859_1));

        Socket again = dial(server);
        again.getOutputStream().write(relay.fromClient.toByteArray());
        assertDropped(again);
        InetSocketAddress recording =
                impostor(socket -> socket.getOutputStream().write(relay.fromServer.toByteArray()));
        assertThatThrownBy(() -> closeLater(builder().open()).connect(recording))
                .isInstanceOf(AuthenticationException.class);
        assertNobodyGotIn(server);
    }

    @Test
    void noChangedByteGoesUnnoticed() throws Exception {
        Endpoint server = listening(builder());
        Endpoint patient = closeLater(builder().open());
        Relay whole = closeLater(new Relay(server.address(), Relay.Flip.NONE));
        patient.connect(whole.address()).close();
        server.accept(Task.PATIENCE).close();

        // A changed length leaves both sides waiting, so the client must give up soon.
        Endpoint client = closeLater(builder().timeout(Duration.ofMillis(300)).open());
        SplittableRandom random = new SplittableRandom(1);
        for (int round = 0; round < 75; round++) {
            Relay.Flip flip = new Relay.Flip(true, random.nextInt(whole.fromClient.size()), 1 << random.nextInt(8));
            try (Relay relay = new Relay(server.address(), flip);
                    Connection doomed = client.connect(relay.address())) {
                // The client hears of a change to its last word only when the server hangs up.
                assertThatThrownBy(() -> doomed.receive(allocate(1))).isInstanceOf(TransportException.class);
            } catch (TransportException e) {
                assertThat(e).hasMessageStartingWith("connect: no connection with");
            }
        }
        assertThatThrownBy(() -> server.accept(Duration.ofMillis(20))).isInstanceOf(TransportTimeoutException.class);
        for (int round = 0; round < 75; round++) {
            Relay.Flip flip = new Relay.Flip(false, random.nextInt(whole.fromServer.size()), 1 << random.nextInt(8));
            try (Relay relay = new Relay(server.address(), flip)) {
                assertThatThrownBy(() -> client.connect(relay.address()), "%s", flip)
                        .isInstanceOf(TransportException.class);
            }
        }
    }

    @Test
    void anotherVersionIsNamedOnBothSides() throws Exception {
        Endpoint server = listening(builder());
        Socket newer = dial(server);
        newer.getOutputStream().write(greeting(7, 1), 0, 8);
        assertThat(newer.getInputStream().readAllBytes()).startsWith(Arrays.copyOf(greeting(Handshake.VERSION, 1), 6));
        Task.eventually(
                "it is logged",
                () -> logged.stream().anyMatch(record -> record.getMessage().contains("version 7")));

        InetSocketAddress newerServer =
                impostor(socket -> socket.getOutputStream().write(greeting(7, 1)));
        assertThatThrownBy(() -> closeLater(builder().open()).connect(newerServer))
                .isInstanceOf(TransportException.class)
                .hasMessageContainingAll("version 7", "version " + Handshake.VERSION);
    }

    @Test
    void garbageCostsOneSocket() throws Exception {
        Endpoint server = listening(builder());
        byte[] hugeRecord = Arrays.copyOf(greeting(Handshake.VERSION, 1), GREETING + 2);
        Arrays.fill(hugeRecord, GREETING, GREETING + 2, (byte) -1);
        byte[] unknownJoin = greeting(Handshake.VERSION, 2);
        for (byte[] garbage : List.of("GET / HTTP/1.1\r\n\r\n".getBytes(ISO_8859_1), hugeRecord, unknownJoin)) {
            Socket socket = dial(server);
            socket.getOutputStream().write(garbage);
            assertDropped(socket);
        }
        assertNobodyGotIn(server);
    }

    @Test
    void garbageFromAPeerThatKnowsTheSecretCostsOneSocket() throws Exception {
        Endpoint server = listening(builder());
        SplittableRandom random = new SplittableRandom(2);
        byte[][] script = {{0, 1, TCP, 0, 0}, {0}, {1, 2, 0, 'n', 'o'}};
        for (int round = 0; round < 200; round++) {
            try (SocketChannel socket = SocketChannel.open(server.address())) {
                Handshake handshake = new Handshake(socket, true, SECRET, System.nanoTime() + Task.PATIENCE.toNanos());
                handshake.greet();
                for (int step = 0; step < script.length; step++) {
                    byte[] record = Arrays.copyOf(
                            script[step], random.nextInt(4) > 0 ? script[step].length : random.nextInt(9));
                    if (record.length > 0 && random.nextBoolean()) {
                        record[random.nextInt(record.length)] = (byte) random.nextInt();
                    }
                    handshake.exchange(ByteBuffer.wrap(record).position(record.length));
                }
            } catch (IOException e) {
                assertThat(e).as("round %d", round).isNotInstanceOf(SocketTimeoutException.class);
            }
        }
        server.close();
        assertThat(budget.live()).isZero();
    }

    @Test
    void silentPeersStallNobodyAndTheOldestMakesRoom() throws Exception {
        Endpoint server = listening(builder());
        List<Socket> silent = new ArrayList<>();
        for (int i = 0; i < Listener.MAX_STRANGERS; i++) {
            silent.add(dial(server));
        }
        assertThat(connect(builder(), server).client().isOpen()).isTrue();
        assertDropped(silent.getFirst());
        server.close();
        assertDropped(silent.getLast());
    }

    @Test
    void aTrickleDoesNotExtendTheDeadline() throws Exception {
        Socket slow = dial(listening(builder().timeout(Duration.ofMillis(200))));
        assertThatThrownBy(() -> {
                    for (byte next : greeting(Handshake.VERSION, 1)) {
                        slow.getOutputStream().write(next);
                        Thread.sleep(100);
                    }
                })
                .isInstanceOf(SocketException.class);
    }

    @Test
    void aSilentServerIsGivenUpByTimeoutInterruptOrClose() throws Exception {
        InetSocketAddress silent = impostor(_ -> {});
        assertThatThrownBy(() -> closeLater(
                                builder().timeout(Duration.ofMillis(100)).open())
                        .connect(silent))
                .isInstanceOf(TransportTimeoutException.class)
                .hasMessageContainingAll(":" + silent.getPort(), "100 ms");

        Endpoint client = closeLater(builder().open());
        InetSocketAddress second = impostor(_ -> {});
        Task interrupted = Task.platform(() -> client.connect(second));
        interrupted.thread.interrupt();
        assertThat(interrupted.failure()).isInstanceOf(InterruptedIOException.class);

        InetSocketAddress third = impostor(_ -> client.close());
        assertThatThrownBy(() -> client.connect(third))
                .isInstanceOf(TransportException.class)
                .hasMessageContaining("endpoint was closed");
    }
}
