package io.chagres.collectives;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.testing.Child;
import io.chagres.transport.Kind;
import io.chagres.transport.TransportException;
import io.chagres.transport.TransportTimeoutException;
import java.io.InterruptedIOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

final class FailureTest {
    private static final String SECRET = "sixteen or more bytes";

    /** A rank in a process of its own. */
    static final class Worker {
        private Worker() {}

        public static void main(String[] arguments) throws Exception {
            try (Group group = Group.builder().joinFromEnvironment()) {
                Exercises.all(group, 5000);
                reduceForEver(group);
            }
        }
    }

    private static void reduceForEver(Group group) throws Exception {
        Tensor tensor = Tensor.zeros(DType.FLOAT32, 500_000);
        while (true) {
            group.allReduce(tensor, Reduction.SUM);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SHM", "TCP"})
    void aKilledRankFailsAllTheOthersAtOnce(Kind kind) throws Exception {
        InetSocketAddress master = JoinTest.freeAddress();
        ProcessBuilder worker =
                new ProcessBuilder(Child.java(List.of("-Xmx64m", "-XX:TieredStopAtLevel=1"), Worker.class));
        worker.environment()
                .putAll(Map.of(
                        "RANK",
                        "3",
                        "WORLD_SIZE",
                        "4",
                        "MASTER_ADDR",
                        master.getAddress().getHostAddress(),
                        "MASTER_PORT",
                        String.valueOf(master.getPort()),
                        "CHAGRES_SECRET",
                        SECRET));
        List<Integer> blamed = new CopyOnWriteArrayList<>();
        CountDownLatch exercised = new CountDownLatch(3);
        try (Child child = Child.start(worker)) {
            Ranks.each(3, rank -> {
                try (Group group = Ranks.builder(kind)
                        .secret(SECRET.getBytes(StandardCharsets.UTF_8))
                        .join(rank, 4, master)) {
                    Exercises.all(group, 5000);
                    exercised.countDown();
                    if (rank == 0) {
                        Thread.ofVirtual().start(() -> killAfter(exercised, child));
                    }
                    assertThatThrownBy(() -> reduceForEver(group))
                            .isInstanceOfSatisfying(RankFailedException.class, e -> {
                                assertThat(e)
                                        .hasMessageContainingAll(
                                                "allReduce: rank " + e.rank() + " (", "failed or left");
                                blamed.add(e.rank());
                            });
                    assertThatThrownBy(group::barrier).hasMessageContaining("the group has ended, after allReduce");
                }
            });
        }
        assertThat(blamed).contains(3);
    }

    private static void killAfter(CountDownLatch latch, Child child) {
        try {
            latch.await();
            Thread.sleep(50);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        child.process().destroyForcibly();
    }

    @Test
    void aRankThatNeverComesIsNamedAtTheDeadline() throws Exception {
        Ranks.run(Kind.SHM, 2, Group::barrier); // Loads the classes, so that the short timeout is enough to join.
        CountDownLatch over = new CountDownLatch(1);
        Ranks.run(2, _ -> Ranks.builder(Kind.SHM).timeout(Duration.ofSeconds(3)), group -> {
            if (group.rank() == 1) {
                over.await();
                assertThatThrownBy(() -> reduceForEver(group)).isInstanceOf(RankFailedException.class);
                return;
            }
            try {
                assertThatThrownBy(group::barrier)
                        .isInstanceOf(RankFailedException.class)
                        .hasCauseInstanceOf(TransportTimeoutException.class)
                        .hasMessageContainingAll("barrier: rank 1 (", "did not answer in time while rank 0 waited");
            } finally {
                over.countDown();
            }
        });
    }

    @Test
    void anInterruptEndsTheGroup() throws Exception {
        Ranks.run(Kind.SHM, 2, group -> {
            if (group.rank() == 0) {
                Thread.currentThread().interrupt();
            }
            assertThatThrownBy(group::barrier)
                    .isInstanceOf(group.rank() == 0 ? InterruptedIOException.class : RankFailedException.class);
            assertThat(Thread.interrupted()).isEqualTo(group.rank() == 0);
        });
    }

    @Test
    void aSecondThreadMayCloseButNotCall() throws Exception {
        CountDownLatch over = new CountDownLatch(1);
        Ranks.run(Kind.TCP, 2, group -> {
            if (group.rank() == 1) {
                over.await();
                return;
            }
            Thread caller = Thread.currentThread();
            Throwable[] refusal = new Throwable[1];
            Thread closer = Thread.ofPlatform().start(() -> {
                while (caller.getState() != Thread.State.TIMED_WAITING) {
                    LockSupport.parkNanos(1_000_000);
                }
                refusal[0] = catchThrowable(group::barrier);
                group.close();
            });
            try {
                assertThatThrownBy(group::barrier)
                        .isExactlyInstanceOf(TransportException.class)
                        .hasMessage("barrier: the group was closed on rank 0");
                closer.join();
                assertThat(refusal[0]).hasMessageContaining("another thread");
            } finally {
                over.countDown();
            }
        });
    }
}
