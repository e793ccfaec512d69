package io.chagres.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.chagres.ffi.shm.SharedFile;
import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.transport.internal.shm.ShmProvider;
import io.chagres.transport.internal.shm.ShmPull;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

final class ShmConnectionTest extends ConnectionContract {
    @Override
    Kind kind() {
        return Kind.SHM;
    }

    @Override
    Duration shortTimeout() {
        return Duration.ofSeconds(2);
    }

    private Endpoint.Builder automatic() {
        return Endpoint.builder().budget(budget).timeout(Task.PATIENCE).device("absent0");
    }

    private static long mappings() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.matches(".* /dev/shm/#\\d+ \\(deleted\\)"))
                .count();
    }

    @Test
    void isChosenOnOneHostAndItsFileHasNoName() throws IOException {
        Pair pair = connect(automatic(), listening(automatic()));
        assertThat(pair.client().reason()).isEqualTo("shm works on both sides");
        assertThat(mappings()).isEqualTo(2);
        pair.client().close();
        pair.server().close();
        assertThat(mappings()).isZero();
    }

    @Test
    void ringsShrinkWithTheBudgetAndThenGiveWayToTcp() throws IOException {
        try (Budget small = budget.child("small", 24 * MIB);
                Endpoint server = automatic().budget(small).listen(LOOPBACK).open();
                Endpoint client = automatic().open()) {
            List<Connection> connections = new ArrayList<>();
            do {
                connections.add(client.connect(server.address()));
            } while (connections.getLast().kind() == Kind.SHM);
            assertThat(connections).hasSizeGreaterThan(200);
            assertThat(connections.getLast().reason()).startsWith("no shm: on the peer's side, budget 'small'");
            assertThat(small.live()).isLessThan(14L * MIB);
            Connection smallest = connections.get(connections.size() - 2);
            for (int i = 0; i < 8; i++) {
                smallest.send(Bytes.heap(1000));
            }
        }
    }

    @Test
    void longMessagesTakeTheRingWhereAPeersMemoryCannotBeRead() throws Exception {
        Endpoint server;
        System.setProperty(ShmProvider.PULL_SETTING, "false");
        try {
            server = listening(builder());
        } finally {
            System.clearProperty(ShmProvider.PULL_SETTING);
        }
        Pair pair = connect(builder(), server);
        MemorySegment message = filled(HUGE, 1);
        MemorySegment there = allocate(HUGE);
        MemorySegment back = allocate(HUGE);
        Task echo = Task.platform(() -> pair.server().exchange(message, pair.server(), there));
        pair.client().exchange(message, pair.client(), back);
        echo.join();
        Bytes.assertSame(there, message);
        Bytes.assertSame(back, message);
    }

    @Test
    void aMessageWhoseSenderGaveUpIsNeverDeliveredChanged() throws Exception {
        Pair pair = pair();
        MemorySegment message = allocate(MIB);
        Task sender = Task.platform(() -> pair.client().send(message)).parked();
        sender.thread.interrupt();
        assertThat(sender.failure()).isInstanceOf(InterruptedIOException.class);
        message.fill((byte) 1);
        assertThatThrownBy(() -> pair.server().receive(allocate(MIB))).isInstanceOf(TransportException.class);
    }

    @Test
    void messagesInAConfinedScopeMakeNoGarbage() throws Exception {
        Pair pair = pair();
        int rounds = 1000;
        long[] garbage = new long[2];
        List<Task> sides = new ArrayList<>();
        for (int i = 0; i < 2; i++) {
            int side = i;
            Connection connection = side == 0 ? pair.client() : pair.server();
            sides.add(Task.platform(() -> {
                ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
                try (Scope confined = Scope.open(data)) {
                    MemorySegment out = confined.allocate(ShmPull.FROM);
                    MemorySegment in = confined.allocate(ShmPull.FROM);
                    for (int round = -rounds; round < rounds; round++) {
                        garbage[side] = round == 0 ? -threads.getCurrentThreadAllocatedBytes() : garbage[side];
                        long length = round % 4 == 0 ? ShmPull.FROM : 8;
                        connection.exchange(out, 0, length, connection, in, 0, length);
                    }
                    garbage[side] += threads.getCurrentThreadAllocatedBytes();
                }
            }));
        }
        for (Task side : sides) {
            side.join();
        }
        assertThat(Math.max(garbage[0], garbage[1]))
                .as("room for a few wake-ups, but not for an object in each call")
                .isLessThan(16L * rounds);
    }

    @Test
    void readsAndWritesInAConfinedScopeMakeNoGarbage() throws Exception {
        Pair pair = pair();
        RemoteRegion region = remote(pair.server().expose(allocate(64 * KIB), Access.READ_WRITE));
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        int rounds = 1000;
        long before = 0;
        try (Scope confined = Scope.open(data)) {
            MemorySegment local = confined.allocate(64 * KIB);
            for (int round = -rounds; round < rounds; round++) {
                before = round == 0 ? threads.getCurrentThreadAllocatedBytes() : before;
                pair.client().write(region, 0, local);
                pair.client().read(region, 0, local);
            }
        }
        assertThat(threads.getCurrentThreadAllocatedBytes() - before)
                .as("room for waits on a busy machine's locks, but not for the objects of a call")
                .isLessThan(128L * rounds);
    }

    @Test
    void onlyAnUnnamedPrivateFileOfTheRightSizeIsAttached(@TempDir Path folder) throws IOException {
        long self = ProcessHandle.current().pid();
        try (SharedFile file = SharedFile.create(Path.of("/dev/shm"), 4096)) {
            Path link = Path.of("/proc/self/fd/" + file.number());
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(link)))
                    .isEqualTo("rw-------");
            SharedFile.attach(self, file.number(), 4096).close();
            assertThatThrownBy(() -> SharedFile.attach(self, file.number(), 8192))
                    .hasMessageContaining("is not an");
            Files.setPosixFilePermissions(link, PosixFilePermissions.fromString("rw-rw-rw-"));
            assertThatThrownBy(() -> SharedFile.attach(self, file.number(), 4096))
                    .hasMessageContaining("is not an");
        }
        assertThatThrownBy(() -> SharedFile.attach(self, -1, 4096)).hasMessageContaining("No such file");
        assertThatThrownBy(() -> SharedFile.create(folder.resolve("absent"), 4096))
                .hasMessageContaining("absent");
    }
}
