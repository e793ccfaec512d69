package io.chagres.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.testing.Child;
import io.chagres.testing.Lab;
import io.chagres.verbs.Memlock;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Connections, transfers and evictions without end must leave the process and the kernel as they were. */
@Tag(Lab.TAG)
final class VerbsSoakTest extends Fixture {
    private static final int ROUNDS = Boolean.getBoolean("chagres.lab.full") ? 500 : 4;
    private static final long PINNED = MIB;

    @Override
    Endpoint.Builder builder() {
        return super.builder().kind(Kind.VERBS).pinnedMemory(PINNED);
    }

    @Override
    void checkNothingIsPinned() {
        assertThat(Memlock.pinned()).isZero();
    }

    private record Vitals(long kernelPinned, long pinned, long charged, long descriptors, String kernelObjects) {}

    @Test
    void everythingStaysFlatWhileTheCacheEvicts() throws Exception {
        Endpoint endpoint = listening(builder());
        Pair lasting = loop(endpoint);
        Random random = new Random(1);
        for (int round = 0; round < 2; round++) {
            churn(endpoint, lasting, random);
        }
        Vitals before = vitals(endpoint);
        for (int round = 0; round < ROUNDS; round++) {
            churn(endpoint, lasting, random);
            assertThat(Memlock.pinned()).isLessThanOrEqualTo(PINNED);
            if (round % 4 == 3) {
                Budget.trimPool(); // Frees blocks that the cache has registered, whose addresses are then used again.
            }
        }
        assertThat(endpoint.peakPinnedBytes()).as("the cache was full").isGreaterThan(PINNED * 7 / 8);
        assertThat(vitals(endpoint)).isEqualTo(before);
    }

    private static Pair loop(Endpoint endpoint) throws IOException {
        return new Pair(endpoint.connect(endpoint.address()), endpoint.accept(Task.PATIENCE));
    }

    private void churn(Endpoint endpoint, Pair lasting, Random random) throws IOException {
        Pair brief = loop(endpoint);
        for (Pair pair : List.of(lasting, brief)) {
            try (Scope scope = Scope.open(data)) {
                int size = 100 * KIB + random.nextInt(500 * KIB);
                MemorySegment message = Bytes.fill(scope.allocate(size), size);
                MemorySegment buffer = scope.allocate(size);
                pair.client().exchange(message, pair.server(), buffer);
                Bytes.assertSame(buffer, message);
                try (Region region = pair.server().expose(message, Access.READ_ONLY)) {
                    pair.client().read(remote(region), 0, buffer.fill((byte) 0));
                }
                Bytes.assertSame(buffer, message);
            }
        }
        brief.client().close();
        brief.server().close();
    }

    private Vitals vitals(Endpoint endpoint) throws Exception {
        Budget.trimPool();
        // The summary counts domains, queues and regions. Running it also gives closed sockets the time to go.
        String objects =
                Child.run(Task.PATIENCE, List.of("rdma", "res", "show")).ok();
        try (Stream<Path> open = Files.list(Path.of("/proc/self/fd"))) {
            return new Vitals(Memlock.pinned(), endpoint.pinnedBytes(), budget.live(), open.count(), objects);
        }
    }
}
