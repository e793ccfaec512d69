package io.chagres.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.testing.Child;
import io.chagres.testing.Lab;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Our counts and errors, held against the kernel's. */
class RealLimitTest {
    private static final Duration TIMEOUT = Duration.ofMinutes(5);

    @Test
    void ourCountFollowsTheResidentSizeUpAGigabyteAndDown() {
        List<String> flags = List.of("-Xms32m", "-Xmx32m", "-XX:+AlwaysPreTouch", "-Dchagres.memory.limit=2g");
        String output = Child.run(TIMEOUT, Child.java(flags, Ramp.class)).ok();
        System.out.print(output);
        assertThat(output.lines().filter(line -> line.startsWith("ratio ")))
                .hasSize(5)
                .allSatisfy(line ->
                        assertThat(Double.parseDouble(line.substring(6))).isBetween(0.9, 1.1));
    }

    static final class Ramp {
        private Ramp() {}

        static void main() {
            SplittableRandom random = new SplittableRandom(1);
            MemorySnapshot.take(); // The first starts JMX, whose memory is not part of the ramp.
            long before = MemorySnapshot.take().resident();
            try (Scope scope = Scope.open()) {
                for (int quarter = 1; quarter <= 4; quarter++) {
                    while (Budget.root().live() < quarter * (256L << 20)) {
                        scope.allocate((long) Math.pow(2, random.nextDouble(10, 24)));
                    }
                    MemorySnapshot now = MemorySnapshot.take();
                    System.out.println("ratio " + (double) counted(now) / (now.resident() - before));
                }
                before = MemorySnapshot.take().resident();
            }
            long peak = Budget.root().peak();
            MemorySnapshot after = MemorySnapshot.take();
            System.out.println("ratio " + (double) (peak - counted(after)) / (before - after.resident()));
        }

        private static long counted(MemorySnapshot snapshot) {
            return snapshot.root().live() + snapshot.root().pooled();
        }
    }

    @Test
    void underAnRlimitARunawayGetsOurErrorAndGoesOn() {
        List<String> command = new ArrayList<>(List.of("sh", "-c", "ulimit -d 500000 && exec \"$@\"", "sh"));
        command.addAll(
                Child.java(List.of("-Xmx32m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"), Runaway.class, "0"));
        assertThat(Child.run(TIMEOUT, command).ok())
                .containsSubsequence(
                        "is near its memory limit", "refused: ", "the rlimit on data allows 488.3 MiB", "went on");
    }

    /** The limit is on the cgroup around the process's own. The last run shows that the kernel does kill there. */
    @Test
    @Tag("slow")
    @Tag("matrix")
    void inACgroupOfEitherVersionARunawayGetsOurErrorAndNotTheKernelsKill() {
        String script = """
                run() { sh -c 'echo $$ > "$0/outer/inner/cgroup.procs" && exec "$@"' "$@" 2>&1; echo "exit $?"; }
                one=/tmp/one two=/tmp/two; mkdir $one $two
                if [ "$0" = 1 ]; then
                  top=$one; mount -t cgroup -o memory none $top && mkdir -p $top/outer/inner
                  echo 320M > $top/outer/memory.limit_in_bytes
                else
                  top=$two; mount -t cgroup2 none $top && mkdir -p $top/outer/inner
                  echo +memory > $top/cgroup.subtree_control; echo 320M > $top/outer/memory.max
                fi
                run $top "$@" 0; run $top "$@" 150; run $top sh -c 'head -c 400M /dev/zero | tail'
                """;
        for (String version : List.of("1", "2")) {
            List<String> command = new ArrayList<>(List.of("sh", "-c", script, version));
            command.addAll(Lab.java(List.of("-Xmx32m", "-XX:MaxDirectMemorySize=1g"), Runaway.class));
            String output = Lab.run(TIMEOUT, command).ok();
            System.out.print(output);
            String limit = "cgroup v" + version + " /outer allows 320 MiB";
            assertThat(output)
                    .containsSubsequence(
                            "native memory is near its limit",
                            "refused: ",
                            "budget 'root'",
                            "went on",
                            "exit 0",
                            "is near its memory limit",
                            "refused: ",
                            limit,
                            "went on",
                            "exit 0",
                            "exit 137");
        }
    }

    /** First takes the given mebibytes behind our back. Most of the rest it uses only after the refusal. */
    static final class Runaway {
        private Runaway() {}

        static void main(String[] arguments) {
            Arena.global().allocate(Long.parseLong(arguments[0]) << 20);
            List<MemorySegment> untouched = new ArrayList<>();
            try (Scope scope = Scope.open()) {
                try {
                    while (true) {
                        scope.allocate(512 << 10);
                        untouched.add(scope.allocateUninitialized(2 << 20));
                    }
                } catch (BudgetExceededException e) {
                    System.out.println("refused: " + e.getMessage());
                }
                untouched.forEach(segment -> segment.fill((byte) 1));
                long peak = Budget.root().peak();
                assertThatThrownBy(() -> scope.allocate(1 << 30)).isInstanceOf(BudgetExceededException.class);
                assertThat(Budget.root().peak()).isEqualTo(peak);
            }
            try (Scope scope = Scope.open()) {
                scope.allocate(50 << 20);
                System.out.println("went on");
            }
        }
    }
}
