package io.chagres.memory.internal.limits;

import static io.chagres.memory.internal.limits.KernelFile.ABSENT;

import com.sun.management.OperatingSystemMXBean;
import io.chagres.memory.internal.Account;
import io.chagres.memory.internal.FileDescriptors;
import io.chagres.memory.internal.Sizes;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What limits a process's memory. Limits can change while it runs, so they are read anew each time; only a process that is
 * out of file descriptors gets the last reading. Any thread may call.
 */
public final class ProcessLimits {
    public static final ProcessLimits OF_THIS_PROCESS = new ProcessLimits(Path.of("/"));

    private final Path system;
    private volatile @Nullable SparkContainer container;
    private volatile List<Ceiling> last = List.of();

    /** {@code system} is the folder that holds /proc and /sys. */
    ProcessLimits(Path system) {
        this.system = system;
    }

    void runsIn(@Nullable SparkContainer spark) {
        container = spark;
    }

    /** From the least room left to the most; never empty. */
    public List<Limit> limits() {
        return read().stream().map(Ceiling::limit).toList();
    }

    /** In the order of {@link #limits}. */
    List<Ceiling> read() {
        KernelFile info = proc("meminfo");
        if (info.lines().isEmpty() && !last.isEmpty() && !FileDescriptors.areAvailable()) {
            return last;
        }
        List<Ceiling> ceilings = new ArrayList<>(Cgroups.read(system));
        KernelFile rlimits = proc("self/limits");
        KernelFile status = proc("self/status");
        addRlimit(ceilings, "address space", rlimits.bytes("Max address space"), status.size("VmSize:"), "ulimit -v");
        addRlimit(ceilings, "data", rlimits.bytes("Max data size"), status.size("VmData:"), "ulimit -d");
        SparkContainer spark = container;
        if (spark != null) {
            ceilings.add(spark.ceiling(status.size("VmRSS:") - (spark.countsFiles() ? 0 : status.size("RssFile:"))));
        }
        ceilings.add(machine(info));
        ceilings.sort(Comparator.comparingLong(Ceiling::room));
        last = List.copyOf(ceilings);
        return ceilings;
    }

    private static void addRlimit(List<Ceiling> ceilings, String name, long limit, long used, String command) {
        if (limit != ABSENT) {
            ceilings.add(new Ceiling("the rlimit on " + name, limit, used, true, "raise " + command));
        }
    }

    /** Not certain, because of swap, balloons, and caches such as ZFS's that do not count as available. */
    private Ceiling machine(KernelFile info) {
        long total = info.bytes("MemTotal:");
        long available = info.bytes("MemAvailable:");
        if (total == ABSENT || available == ABSENT) {
            total = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class)
                    .getTotalMemorySize();
            available = total - Runtime.getRuntime().totalMemory(); // The rest is unknown.
        }
        return new Ceiling("the machine", total, total - available, false, "use a larger machine");
    }

    /** The limit of the root budget: the setting, or else what the heap and the JVM leave of the process's memory. */
    public long rootLimit() {
        String setting = System.getProperty(Account.LIMIT_SETTING);
        long limit = setting != null
                ? Sizes.parse(Account.LIMIT_SETTING, setting)
                : defaultLimit(physical(), Runtime.getRuntime().maxMemory());
        read(); // So that there is a last reading, should file descriptors run out.
        return limit;
    }

    static long defaultLimit(long physical, long heap) {
        long jvm = Math.clamp(physical / 32, 96 << 20, 256 << 20); // Code, classes, stacks and the collector's tables.
        // A heap allowed to fill the machine rarely does, and must not leave us with nothing.
        return Math.max(physical - heap - jvm, physical / 8);
    }

    /** The memory of the smallest cgroup around the process, or of the machine. */
    long physical() {
        long bytes = machine(proc("meminfo")).limit().bytes();
        for (Ceiling cgroup : Cgroups.read(system)) {
            bytes = Math.min(bytes, cgroup.limit().bytes());
        }
        return bytes;
    }

    public long resident() {
        return proc("self/status").size("VmRSS:");
    }

    private KernelFile proc(String name) {
        return KernelFile.read(system.resolve("proc").resolve(name));
    }
}
