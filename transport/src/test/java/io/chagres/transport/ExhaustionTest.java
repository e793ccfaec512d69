package io.chagres.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.MemorySnapshot;
import io.chagres.memory.MemorySnapshotMXBean;
import io.chagres.memory.Scope;
import io.chagres.testing.Child;
import io.chagres.transport.internal.link.Poller;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.logging.Filter;
import java.util.logging.Logger;
import java.util.stream.Stream;
import javax.management.ObjectName;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Background threads outlast a process that runs out of file descriptors, and a logger that throws. */
final class ExhaustionTest extends Fixture {
    @TempDir
    @SuppressWarnings("NullAway.Init") // JUnit sets it.
    private static Path folder;

    /** Users have jars. From a folder, the JVM itself could load no class without a descriptor. */
    @BeforeAll
    static void packClasses() throws IOException {
        try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(folder.resolve("classes.jar")))) {
            jar.setLevel(0);
            for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
                Path root = Path.of(entry);
                if (!entry.isEmpty() && Files.isDirectory(root.resolve("io"))) {
                    try (Stream<Path> files = Files.walk(root.resolve("io"))) {
                        for (Path file : files.filter(Files::isRegularFile).toList()) {
                            jar.putNextEntry(new JarEntry(root.relativize(file).toString()));
                            Files.copy(file, jar);
                        }
                    }
                }
            }
        }
    }

    private static Child startWithFewDescriptors(Class<?> main) {
        List<String> classPath =
                new ArrayList<>(List.of(folder.resolve("classes.jar").toString()));
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .filter(entry -> entry.endsWith(".jar")
                        && Path.of(entry).getFileName().toString().startsWith("chagres-"))
                .forEach(classPath::add);
        List<String> command = new ArrayList<>(List.of("sh", "-c", "ulimit -n 64 && exec \"$@\"", "sh", Child.JAVA));
        command.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-Xmx64m", "-XX:TieredStopAtLevel=1"));
        command.addAll(List.of("-cp", String.join(File.pathSeparator, classPath), main.getName()));
        return Child.start(command);
    }

    /** Prints its port, and sends each caller's first message back. */
    static final class Echo {
        private Echo() {}

        static void main() throws IOException {
            Endpoint endpoint = Endpoint.builder()
                    .listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                    .open();
            System.out.println("port " + endpoint.address().getPort());
            MemorySegment bytes = MemorySegment.ofArray(new byte[100]);
            while (true) {
                try (Connection connection = endpoint.accept(Duration.ofMinutes(5))) {
                    connection.receive(bytes);
                    connection.send(bytes);
                }
            }
        }
    }

    private void assertEchoes(InetSocketAddress address, Kind kind) throws IOException {
        try (Endpoint endpoint = Endpoint.builder()
                        .budget(budget)
                        .kind(kind)
                        .timeout(Task.PATIENCE)
                        .open();
                Connection connection = endpoint.connect(address)) {
            MemorySegment buffer = allocate(100);
            connection.send(filled(100, 1));
            connection.receive(buffer);
            Bytes.assertSame(buffer, filled(100, 1));
        }
    }

    @Test
    void aListenerGoesOnAfterIdleClientsHaveTakenEveryDescriptor() throws Exception {
        try (Child server = startWithFewDescriptors(Echo.class)) {
            int port = Integer.parseInt(server.awaitLine("port ", Task.PATIENCE));
            InetSocketAddress address = new InetSocketAddress(LOOPBACK.getAddress(), port);
            List<Socket> idle = new ArrayList<>();
            for (int i = 0; i < 150; i++) {
                idle.add(closeLater(new Socket(address.getAddress(), port)));
            }
            assertThat(server.awaitLine("cannot accept", Task.PATIENCE)).contains("Too many open files");
            // Long before the handshake's deadline, those who say nothing must make room.
            idle.getFirst().setSoTimeout(30_000);
            assertThat(idle.getFirst().getInputStream().read()).isEqualTo(-1);
            for (Socket socket : idle) {
                socket.close();
            }
            Path descriptors = Path.of("/proc/" + server.process().pid() + "/fd");
            try (Socket last = new Socket(address.getAddress(), port)) {
                last.shutdownOutput();
                assertThat(last.getInputStream().read()).isEqualTo(-1); // So the backlog is empty.
            }
            Task.eventually("descriptors are free", () -> descriptors.toFile().list().length < 48);
            assertEchoes(address, Kind.TCP);
            assertEchoes(address, Kind.SHM);
            assertThat(server.output()).doesNotContain("Error", "Exception");
        }
    }

    /** Has no descriptor while the memory's thread first looks, and has a leak for it to report. */
    static final class Hoarder {
        private Hoarder() {}

        static void main() throws Exception {
            Thread leaker = Thread.ofPlatform().start(() -> Scope.open("lost").allocate(1024));
            leaker.join();
            List<InputStream> files = new ArrayList<>();
            for (long end = System.nanoTime() + 1_600_000_000; System.nanoTime() - end < 0; ) {
                try {
                    files.add(new FileInputStream("/dev/null"));
                } catch (IOException full) {
                    Thread.sleep(1);
                }
            }
            try (Scope scope = Scope.open()) {
                scope.allocate(100 << 20); // Enough that the limits are read again.
            }
            for (InputStream file : files) {
                file.close();
            }
            ObjectName bean = new ObjectName(MemorySnapshotMXBean.NAME);
            while (!ManagementFactory.getPlatformMBeanServer().isRegistered(bean)) {
                Thread.sleep(20);
            }
            System.out.println("leaks " + MemorySnapshot.take().leaks().size() + " in " + ZoneId.of("Asia/Tokyo"));
            System.in.readAllBytes();
        }
    }

    @Test
    void theMemoryThreadGoesOnAndLeavesTheJdkWorking() {
        try (Child child = startWithFewDescriptors(Hoarder.class)) {
            child.awaitLine("leaks 1 in Asia/Tokyo", Task.PATIENCE);
            child.awaitLine("scopes were never closed", Task.PATIENCE);
            assertThat(child.output()).doesNotContain("Error", "Exception");
        }
    }

    @Test
    void theEndpointsThreadOutlastsAFailureThatTheLoggerCannotTake() throws Exception {
        Logger logger = Logger.getLogger("io.chagres.transport");
        Filter filter = logger.getFilter();
        logger.setFilter(_ -> {
            throw new NoClassDefFoundError("a logger that is broken on purpose");
        });
        try (Poller poller = new Poller()) {
            poller.execute(() -> {
                Thread.currentThread().interrupt();
                throw new AssertionError("a task that fails on purpose");
            });
            CompletableFuture<Boolean> next = new CompletableFuture<>();
            poller.execute(() -> next.complete(Thread.currentThread().isInterrupted()));
            assertThat(next).succeedsWithin(Task.PATIENCE).isEqualTo(false);
        } finally {
            logger.setFilter(filter);
        }
    }
}
