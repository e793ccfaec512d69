package io.chagres.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.testing.Child;
import io.chagres.testing.Project;
import io.chagres.transport.internal.link.Sockets;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Peers that stop without a word, and hosts that lack something. Namespaces of the test's own stand in for hosts. */
@Tag("slow")
final class OutageTest {
    private static final Duration DEADLINE = Duration.ofSeconds(5);
    private static final List<String> SMALL_JVM = List.of("-Xmx256m", "-XX:-UsePerfData");

    private static Endpoint.Builder builder() {
        return Endpoint.builder().secret(Fixture.SECRET).device("absent0").timeout(DEADLINE);
    }

    private static void run(String... command) {
        Child.run(Task.PATIENCE, List.of(command)).ok();
    }

    private static List<String> unshared(String flags, String script, Class<?> main, String... arguments) {
        List<String> command = new ArrayList<>(
                List.of("unshare", flags, "--kill-child", "sh", "-c", script + " && exec \"$@\"", "sh"));
        command.addAll(Child.java(SMALL_JVM, main, arguments));
        return command;
    }

    private static void requireNamespaces(String flags, String script) {
        List<String> probe = List.of("sh", "-c", "unshare " + flags + " sh -c '" + script + "'");
        Project.require(
                Child.run(Task.PATIENCE, probe).exitCode() == 0,
                "user namespaces, with Debian's util-linux and iproute2");
    }

    private static InetSocketAddress addressOf(Child server, String host) {
        return new InetSocketAddress(host, Integer.parseInt(server.awaitLine("port ", Task.PATIENCE)));
    }

    private static RemoteRegion checkServes(Connection server) throws IOException {
        MemorySegment copy = Bytes.heap(ServerProcess.SIZE);
        server.receive(copy);
        RemoteRegion region = RemoteRegion.readFrom(copy);
        server.read(region, 0, copy);
        Bytes.assertSame(copy, Bytes.fill(Bytes.heap(ServerProcess.SIZE), ServerProcess.SEED));
        return region;
    }

    /** Every sort of call fails in time and names the peer, and after the outage a new connection works. */
    private static void checkSurvives(Endpoint endpoint, InetSocketAddress address, Runnable begin, Runnable end)
            throws Exception {
        Connection server = endpoint.connect(address);
        RemoteRegion region = checkServes(server);
        begin.run();
        long start = System.nanoTime();
        List<Task> pending = List.of(
                Task.virtual(() -> server.receive(Bytes.heap(8))),
                Task.platform(() -> server.send(Bytes.heap(32 << 20))),
                Task.platform(() -> server.read(region, 0, Bytes.heap(8))),
                Task.virtual(() -> server.readAsync(region, 0, Bytes.heap(8)).get()),
                Task.virtual(() -> endpoint.connect(address)));
        for (Task task : pending) {
            assertThat(task.failure()).hasMessageContaining(Sockets.describe(address));
        }
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isBetween(DEADLINE, DEADLINE.multipliedBy(6));
        assertThat(server.isOpen()).isFalse();
        end.run();
        checkServes(endpoint.connect(address));
    }

    @ParameterizedTest
    @EnumSource(names = {"SHM", "TCP"})
    void aFrozenPeerFailsEveryCallAtItsDeadline(Kind kind) throws Exception {
        try (Child server = Child.start(Child.java(SMALL_JVM, ServerProcess.class, "127.0.0.1"));
                Endpoint endpoint = builder().kind(kind).open()) {
            long pid = server.process().pid();
            checkSurvives(
                    endpoint,
                    addressOf(server, "127.0.0.1"),
                    () -> run("sh", "-c", "kill -STOP " + pid + " && sleep 1"),
                    () -> run("sh", "-c", "kill -CONT " + pid));
        }
    }

    @Test
    void twoHostsGetTcpAndSurviveACutCable() {
        requireNamespaces("-rnpf --mount-proc", "ip link add near type veth peer name far");
        Child.run(Task.PATIENCE, unshared("-rn", "ip link set lo up", NearHost.class))
                .ok();
    }

    static final class NearHost {
        private NearHost() {}

        public static void main(String[] arguments) throws Exception {
            String farSide =
                    "mount -t proc proc /proc && echo ready && until ip link set far up 2> /dev/null; do sleep 0.1; done"
                            + " && ip address add 10.77.0.2/24 dev far";
            try (Child far = Child.start(unshared("-nmp", farSide, ServerProcess.class, "10.77.0.2"));
                    Endpoint endpoint = builder().open()) {
                far.awaitLine("ready", Task.PATIENCE);
                run(
                        "ip",
                        "link",
                        "add",
                        "near",
                        "type",
                        "veth",
                        "peer",
                        "name",
                        "far",
                        "netns",
                        "" + far.process().pid());
                run("ip", "address", "add", "10.77.0.1/24", "dev", "near");
                run("ip", "link", "set", "near", "up");
                InetSocketAddress address = addressOf(far, "10.77.0.2");
                Connection first = endpoint.connect(address);
                assertThat(first.kind()).isEqualTo(Kind.TCP);
                assertThat(first.reason()).startsWith("no shm: the peer is in another process namespace");
                checkSurvives(
                        endpoint,
                        address,
                        () -> run("ip", "link", "set", "near", "down"),
                        () -> run("ip", "link", "set", "near", "up"));
            }
        }
    }

    @Test
    void aFullDevShmGivesTcpAndAKilledPeerLeavesNothingInIt() {
        String mount = "mount -t tmpfs -o size=8m tmpfs /dev/shm";
        requireNamespaces("-rm", mount);
        Child.run(Task.PATIENCE, unshared("-rm", mount, SmallHost.class)).ok();
    }

    static final class SmallHost {
        private SmallHost() {}

        public static void main(String[] arguments) throws Exception {
            Path folder = Path.of("/dev/shm");
            long free = folder.toFile().getUsableSpace();
            try (Child server = Child.start(Child.java(SMALL_JVM, ServerProcess.class, "127.0.0.1"));
                    Endpoint endpoint = builder().timeout(Task.PATIENCE).open()) {
                InetSocketAddress address = addressOf(server, "127.0.0.1");
                Connection before = endpoint.connect(address);
                assertThat(before.kind()).isEqualTo(Kind.SHM);
                assertThat(folder).isEmptyDirectory();

                Path filler = Files.write(
                        folder.resolve("filler"), new byte[(int) folder.toFile().getUsableSpace()]);
                checkServes(before);
                Connection after = endpoint.connect(address);
                assertThat(after.reason()).startsWith("no shm: on this side, /dev/shm has only 0 bytes free");
                checkServes(after);

                Files.delete(filler);
                server.process().destroyForcibly().waitFor();
                before.close();
                Task.eventually("the memory is back", () -> folder.toFile().getUsableSpace() == free);
            }
        }
    }
}
