package io.chagres.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.ffi.shm.SharedFile;
import io.chagres.memory.Budget;
import java.io.IOException;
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
