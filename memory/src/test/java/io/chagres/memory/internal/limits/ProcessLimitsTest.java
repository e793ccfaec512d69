package io.chagres.memory.internal.limits;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The layouts of hosts and containers, in a folder that plays the system. */
class ProcessLimitsTest {
    private static final long MIB = 1 << 20;
    private static final Limit MACHINE = new Limit("the machine", 8192 * MIB, 1024 * MIB);

    @TempDir
    private Path system;

    private void write(String file, String text) throws IOException {
        Files.createDirectories(system.resolve(file).getParent());
        Files.writeString(system.resolve(file), text + "\n");
    }

    private List<Limit> limits() {
        return new ProcessLimits(system).read().stream().map(Ceiling::limit).toList();
    }

    @BeforeEach
    void machine() throws IOException {
        write("proc/meminfo", "MemTotal:        8388608 kB\nMemFree: 5 kB\nMemAvailable:    7340032 kB");
    }

    @Test
    void aPodsLimitIsNearerThanItsContainersOnceANeighbourFillsIt() throws IOException {
        write("proc/self/cgroup", "0::/pods/a:b/java");
        write("proc/self/mountinfo", "30 23 0:26 / /sys/c\\040g rw,nosuid shared:4 - cgroup2 cgroup2 rw");
        write("sys/c g/pods/memory.max", "max");
        write("sys/c g/pods/a:b/memory.max", "2000");
        write("sys/c g/pods/a:b/memory.current", "2000");
        write("sys/c g/pods/a:b/memory.stat", "file 900\ninactive_file 100\nactive_file 50\nslab_reclaimable 50");
        write("sys/c g/pods/a:b/java/memory.max", "1000");
        write("sys/c g/pods/a:b/java/memory.current", "300");
        assertThat(limits())
                .containsExactly(
                        new Limit("cgroup v2 /pods/a:b", 2000, 1800),
                        new Limit("cgroup v2 /pods/a:b/java", 1000, 300),
                        MACHINE);
        assertThat(new ProcessLimits(system).physical()).isEqualTo(1000);
    }

    @Test
    void aVersion1ContainerSeesOnlyItsOwnFolderAndInheritsALimit() throws IOException {
        write("proc/self/cgroup", "0::/\n5:cpu,cpuacct:/other\n4:blkio,memory:/docker/abc");
        write("proc/self/mountinfo", """
                1 1 0:1 / /sys/unified rw - cgroup2 cgroup2 rw
                2 1 0:2 /docker/abc /sys/cpu ro - cgroup cgroup rw,cpu,cpuacct
                3 1 0:3 /docker/abc /sys/memory ro master:1 - cgroup cgroup rw,blkio,memory""");
        write("sys/memory/memory.limit_in_bytes", "9223372036854771712");
        write("sys/memory/memory.stat", "hierarchical_memory_limit 9223372036854771712");
        assertThat(limits()).containsExactly(MACHINE);

        write(
                "sys/memory/memory.stat",
                "hierarchical_memory_limit 4096\ntotal_rss_huge 7\ntotal_rss 100\ntotal_shmem 20");
        assertThat(limits()).containsExactly(new Limit("cgroup v1 /docker/abc", 4096, 120), MACHINE);
    }

    @Test
    void softRlimitsCount() throws IOException {
        write(
                "proc/self/limits",
                "Max data size             unlimited            unlimited            bytes\n"
                        + "Max address space         4096000              unlimited            bytes");
        write("proc/self/status", "VmSize:\t    3000 kB");
        assertThat(limits()).containsExactly(new Limit("the rlimit on address space", 4096000, 3072000), MACHINE);
    }

    @Test
    void withNoKernelFilesTheJdkTellsTheMachine() throws IOException {
        Files.delete(system.resolve("proc/meminfo"));
        assertThat(limits()).singleElement().matches(limit -> limit.bytes() > limit.used());
    }

    @Test
    void theRootLeavesRoomForTheHeapAndTheJvm() {
        assertThat(ProcessLimits.defaultLimit(1024 * MIB, 256 * MIB)).isEqualTo(672 * MIB);
        assertThat(ProcessLimits.defaultLimit(1024 * MIB, 1024 * MIB)).isEqualTo(128 * MIB);
    }

    @Test
    void sparksContainerIsItsHeapOverheadAndOffHeapMemory() {
        assertThat(container("1", "", "spark.master", "yarn")).isEqualTo(new SparkContainer(1408 * MIB, true));
        assertThat(container("1", "", "spark.master", "k8s://api", "spark.executor.memory", "10G"))
                .isEqualTo(new SparkContainer(11264 * MIB, false));
        assertThat(container(
                        "1",
                        "--resourceProfileId 0",
                        "spark.executor.memoryOverhead",
                        "512",
                        "spark.memory.offHeap.enabled",
                        "true",
                        "spark.memory.offHeap.size",
                        "1g"))
                .isEqualTo(new SparkContainer(2560 * MIB, false));
        assertThat(container("1", "", "spark.master", "spark://standalone")).isNull();
        assertThat(container("driver", "", "spark.master", "yarn")).isNull();
        assertThat(container("1", "Backend --resourceProfileId 2 --cores 1", "spark.master", "yarn"))
                .isNull();
    }

    private static SparkContainer container(String executor, String command, String... keysAndValues) {
        Map<String, String> conf = new HashMap<>();
        for (int i = 0; i < keysAndValues.length; i += 2) {
            conf.put(keysAndValues[i], keysAndValues[i + 1]);
        }
        return SparkContainer.of(executor, conf::getOrDefault, command);
    }
}
