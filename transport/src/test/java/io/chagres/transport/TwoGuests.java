package io.chagres.transport;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.Scope;
import io.chagres.testing.Child;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/**
 * Runs in both guests of a pair. Each gets a second interface on its port, on a path that loses large packets, and the handshake goes over
 * that path.
 */
final class TwoGuests {
    private static final int HOST = Integer.parseInt(System.getenv("LAB_HOST"));
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private TwoGuests() {}

    public static void main(String[] arguments) throws Exception {
        Child.run(PATIENCE, List.of("sh", "-ec", """
                ip link add lab1 link lab0 type macvlan mode bridge
                ip address add 10.77.1.%d/24 dev lab1
                echo 1 > /proc/sys/net/ipv4/conf/all/arp_ignore
                ip link set lab1 up
                tc qdisc add dev lab1 root tbf rate 1gbit burst 900 limit 100000
                """.formatted(HOST))).ok();
        theNextInterfaceIsTried();
        aPortThatLosesLargePacketsLeavesTcp();
        System.out.println("both fabrics were judged rightly");
    }

    private static void theNextInterfaceIsTried() throws Exception {
        try (Endpoint endpoint = open(Endpoint.builder(), 7001);
                Connection peer = meet(endpoint, 7001);
                Scope scope = Scope.open()) {
            assertThat(peer.kind()).as(peer.reason()).isEqualTo(Kind.VERBS);
            MemorySegment message = Bytes.fill(scope.allocate(1 << 20), 1);
            MemorySegment buffer = scope.allocate(1 << 20);
            peer.exchange(message, peer, buffer);
            Bytes.assertSame(buffer, message);
        }
    }

    private static void aPortThatLosesLargePacketsLeavesTcp() throws Exception {
        try (Endpoint endpoint = open(Endpoint.builder().device("lab1"), 7002);
                Connection peer = meet(endpoint, 7002)) {
            System.out.println(peer.reason());
            assertThat(peer.kind()).isEqualTo(Kind.TCP);
            assertThat(peer.reason()).contains("no verbs");
            MemorySegment buffer = MemorySegment.ofArray(new long[1]);
            peer.exchange(MemorySegment.ofArray(new long[] {HOST}), peer, buffer);
            assertThat(buffer.get(JAVA_LONG, 0)).isEqualTo(3 - HOST);
        }
    }

    private static Endpoint open(Endpoint.Builder builder, int port) throws IOException {
        return builder.allowUnauthenticated()
                .timeout(PATIENCE)
                .listen(new InetSocketAddress("10.77.1." + HOST, port))
                .open();
    }

    private static Connection meet(Endpoint endpoint, int port) throws Exception {
        Path listening = Path.of(System.getenv("LAB_SHARED"), "" + port);
        if (HOST == 1) {
            Files.createFile(listening);
            return endpoint.accept(PATIENCE);
        }
        while (!Files.exists(listening)) {
            Thread.sleep(100);
        }
        return endpoint.connect(new InetSocketAddress("10.77.1.1", port));
    }
}
