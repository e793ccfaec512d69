package io.chagres.memory.internal;

import static io.chagres.memory.internal.KernelFile.ABSENT;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What limits a process's memory. Nothing is cached, since limits can change while it runs. Any thread may call. */
public final class ProcessLimits {
    public static final ProcessLimits OF_THIS_PROCESS = new ProcessLimits(Path.of("/"));

    private final Path system;
    private volatile @Nullable SparkContainer container;

    /** {@code system} is the folder that holds /proc and /sys. */
    ProcessLimits(Path system) {
        this.system = system;
    }

    void runsIn(@Nullable SparkContainer spark) {
        container = spark;
    }

    /** From the least room left to the most; never empty. */
    public List<Ceiling> read() {
        List<Ceiling> ceilings = new ArrayList<>(Cgroups.read(system));
        KernelFile rlimits = proc("self/limits");
        addRlimit(ceilings, rlimits.bytes("Max address space"), "address space", "VmSize:", "ulimit -v");
        addRlimit(ceilings, rlimits.bytes("Max data size"), "data", "VmData:", "ulimit -d");
        SparkContainer spark = container;
        if (spark != null) {
            long files =
                    spark.countsFiles() ? 0 : Math.max(0, proc("self/status").bytes("RssFile:"));
            ceilings.add(spark.ceiling(resident() - files));
        }
        ceilings.add(machine());
        ceilings.sort(Comparator.comparingLong(Ceiling::room));
        return ceilings;
    }

    private void addRlimit(List<Ceiling> ceilings, long limit, String name, String usage, String command) {
        if (limit != ABSENT) {
            long used = Math.max(0, proc("self/status").bytes(usage));
            ceilings.add(new Ceiling("the rlimit on " + name, limit, used, true, "raise " + command));
        }
    }

    /** Not certain, because of swap, balloons, and caches such as ZFS's that do not count as available. */
    private Ceiling machine() {
        KernelFile info = proc("meminfo");
        long total = info.bytes("MemTotal:");
        long available = info.bytes("MemAvailable:");
        if (total == ABSENT || available == ABSENT) {
            total = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class)
                    .getTotalMemorySize();
            available = total - Runtime.getRuntime().totalMemory(); // The rest is unknown.
        }
        return new Ceiling("the machine", total, total - available, false, "use a larger machine");
    }

    /** The memory of the smallest cgroup around the process, or of the machine. */
    long physical() {
        long bytes = machine().limit().bytes();
        for (Ceiling cgroup : Cgroups.read(system)) {
            bytes = Math.min(bytes, cgroup.limit().bytes());
        }
        return bytes;
    }

    public long resident() {
        return Math.max(0, proc("self/status").bytes("VmRSS:"));
    }

    private KernelFile proc(String name) {
        return KernelFile.read(system.resolve("proc").resolve(name));
    }
}
