package io.chagres.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.testing.StandIn;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What is the same on any device: counts of registrations and pinned bytes, and the choice among faulty ports. */
final class StandInTest {
    @TempDir
    private static Path folder;

    private static String run(String devices, String scenario) throws IOException {
        StandIn.require();
        return new StandIn(folder).run(devices, Scenarios.class, scenario);
    }

    @Test
    void memoryIsPinnedOnceAndLetGoWhenItIsFreed() throws IOException {
        assertThat(run("good", "cache")).contains("done");
    }

    @Test
    void fiveHundredPeersFitTheDefaultMemlockLimit() throws IOException {
        assertThat(run("good", "crowd")).contains("done");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "dead small noread good | verbs, then verbs with no failed probe",
                "efa good | verbs, then verbs with no failed probe",
                "small | tcp: no verbs: on this side, a test message of 16 KiB did not cross between small0",
                "noread | tcp: no verbs: on this side, messages cross, but a test READ failed between noread0",
                "efa | tcp: no verbs: on this side, the RDMA device efa0 is an AWS EFA, which has no reliable"
            })
    void aPathIsProbedAndTheNextPortTried(String devices, String outcome) throws IOException {
        assertThat(run(devices, "choice")).contains(outcome);
    }

    /** The child's side. */
    static final class Scenarios extends Fixture {
        /** What the default memlock limit of 8 MiB leaves an endpoint. */
        private static final long PINNED = 7 * MIB;

        public static void main(String[] arguments) throws Exception {
            Scenarios scenarios = new Scenarios();
            switch (arguments[0]) {
                case "cache" -> scenarios.cache();
                case "crowd" -> scenarios.crowd();
                default -> scenarios.choice();
            }
            scenarios.checkNothingIsLeft();
            assertThat(StandIn.counts().pinnedBytes()).isZero();
            System.out.println("done");
        }

        @Override
        Endpoint.Builder builder() {
            return super.builder().sharedFolder(NOWHERE).pinnedMemory(PINNED).timeout(Duration.ofMinutes(1));
        }

        /** Both ends are one endpoint's, as the provider's limit is for one process. */
        private static Pair loop(Endpoint endpoint) throws IOException {
            return new Pair(endpoint.connect(endpoint.address()), endpoint.accept(Task.PATIENCE));
        }

        private static void pass(Pair pair, MemorySegment message, MemorySegment buffer) throws IOException {
            pair.client().exchange(message, pair.server(), buffer.fill((byte) 0));
            Bytes.assertSame(buffer, message);
        }

        private static long registrationsOf(Task.Body body) throws Exception {
            long before = StandIn.counts().registrations();
            body.run();
            return StandIn.counts().registrations() - before;
        }

        private void cache() throws Exception {
            Endpoint endpoint = listening(builder().kind(Kind.VERBS));
            Pair pair = loop(endpoint);
            Budget.trimPool();
            long bare = StandIn.counts().pinnedBytes();
            Task.Body send = () -> {
                try (Scope scope = Scope.open(data)) {
                    pass(pair, Bytes.fill(scope.allocate(64 * KIB), 1), scope.allocate(64 * KIB));
                }
            };
            assertThat(registrationsOf(send)).isEqualTo(2);
            assertThat(registrationsOf(send)).as("warm, in new scopes").isZero();
            assertThat(data.live()).as("the cache holds no memory").isZero();
            Budget.trimPool();
            assertThat(StandIn.counts().pinnedBytes()).as("once freed").isEqualTo(bare);

            MemorySegment from = filled(2 * MIB, 2);
            MemorySegment to = allocate(2 * MIB);
            RemoteRegion region = remote(pair.server().expose(filled(MIB, 3), Access.READ_ONLY));
            Task.Body mixed = () -> {
                pass(pair, from, to);
                pair.client().read(region, 0, to.asSlice(0, MIB));
            };
            mixed.run();
            assertThat(registrationsOf(mixed)).isZero();
            assertThat(StandIn.counts().mostReceivesPosted())
                    .as("chunks in flight")
                    .isEqualTo(4);

            // More than may be pinned: each window of 768 KiB is registered once on each side.
            MemorySegment large = filled(12 * MIB, 4);
            MemorySegment copy = allocate(12 * MIB);
            pass(pair, large, copy);
            assertThat(registrationsOf(() -> pass(pair, large, copy))).isBetween(1L, 32L);
            assertThat(endpoint.peakPinnedBytes()).isBetween(PINNED - MIB, PINNED);
            assertThat(StandIn.counts().pinnedBytes()).isLessThanOrEqualTo(endpoint.pinnedBytes());
            assertThat(registrationsOf(() -> pass(pair, large.asSlice(11 * MIB), copy.asSlice(11 * MIB))))
                    .as("the most recently used")
                    .isZero();
        }

        private void crowd() throws Exception {
            Endpoint endpoint = listening(builder().kind(Kind.VERBS));
            List<Pair> pairs = new ArrayList<>();
            for (int i = 0; i < 250; i++) {
                pairs.add(loop(endpoint));
            }
            // Most peers do not read what they were sent, which must not hold up the others.
            MemorySegment unread = filled(1000, 5);
            for (Pair pair : pairs.subList(50, 250)) {
                for (int i = 0; i < 8; i++) {
                    pair.client().send(unread);
                }
            }
            List<Task> tasks = new ArrayList<>();
            for (Pair pair : pairs.subList(0, 50)) {
                tasks.add(Task.virtual(() -> pass(pair, filled(600 * KIB, 6), allocate(600 * KIB))));
            }
            for (Task task : tasks) {
                task.join();
            }
            assertThat(pairs.getLast().server().receive(allocate(1000))).isEqualTo(1000);
            assertThat(StandIn.counts().pinnedBytes()).isLessThanOrEqualTo(endpoint.pinnedBytes());
            assertThat(endpoint.peakPinnedBytes()).isLessThanOrEqualTo(PINNED);
        }

        private void choice() throws Exception {
            Endpoint endpoint = listening(builder().timeout(Duration.ofSeconds(6)));
            Pair first = loop(endpoint);
            pass(first, filled(100 * KIB, 7), allocate(100 * KIB));
            if (first.client().kind() == Kind.TCP) {
                System.out.println("tcp: " + first.client().reason().replaceFirst("no shm: [^;]*; ", ""));
            } else if (registrationsOf(() -> loop(endpoint)) <= 6) {
                System.out.println("verbs, then verbs with no failed probe");
            }
        }
    }
}
