package io.chagres.memory.internal.limits;

import static io.chagres.memory.internal.limits.KernelFile.ABSENT;

import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The memory limits of a process's cgroup and of each visible one around it, in version 1 or 2. */
final class Cgroups {
    private static final String REMEDY = "raise the container's memory limit";

    private Cgroups() {}

    /** {@code system} is the folder that holds /proc and /sys. */
    static List<Ceiling> read(Path system) {
        String unified = null;
        for (String line : KernelFile.read(system.resolve("proc/self/cgroup")).lines()) {
            String[] fields = line.split(":", 3);
            if (fields.length == 3 && listsMemory(fields[1])) {
                return read(system, fields[2], true); // Where both are mounted, the controller is in version 1.
            } else if (line.startsWith("0::")) {
                unified = fields[2];
            }
        }
        return unified == null ? List.of() : read(system, unified, false);
    }

    private static boolean listsMemory(String commaList) {
        return ("," + commaList + ",").contains(",memory,");
    }

    private static List<Ceiling> read(Path system, String group, boolean v1) {
        List<Ceiling> found = List.of();
        for (String line :
                KernelFile.read(system.resolve("proc/self/mountinfo")).lines()) {
            if (line.contains(" - cgroup2 ")
                    ? !v1
                    : v1 && line.contains(" - cgroup ") && listsMemory(line.substring(line.lastIndexOf(' ') + 1))) {
                String[] fields = line.replace("\\134", "\\").split(" ", -1);
                try {
                    Path top = Path.of(fields[3].replace("\\040", " "));
                    Path mount = system.resolve(fields[4].replace("\\040", " ").substring(1));
                    // A container may have only its own part mounted. Of several mounts, one shows the most.
                    List<Ceiling> seen =
                            Path.of(group).startsWith(top) ? walkUp(Path.of(group), top, mount, v1) : List.of();
                    found = seen.size() > found.size() ? seen : found;
                } catch (InvalidPathException e) {
                    // This JVM's locale cannot name that folder, so its limits stay unknown.
                }
            }
        }
        return found;
    }

    private static List<Ceiling> walkUp(Path own, Path top, Path mount, boolean v1) {
        List<Ceiling> ceilings = new ArrayList<>();
        for (Path group = own; group != null && group.startsWith(top); group = group.getParent()) {
            Path folder = mount.resolve(top.relativize(group));
            long limit = KernelFile.read(folder.resolve(v1 ? "memory.limit_in_bytes" : "memory.max"))
                    .bytes();
            if (v1 && group.equals(top)) { // This one also knows the limits of those that we cannot see.
                long inherited = stat(folder).bytes("hierarchical_memory_limit");
                limit = inherited == ABSENT ? limit : inherited;
            }
            if (limit != ABSENT) {
                String source = "cgroup " + (v1 ? "v1 " : "v2 ") + group;
                ceilings.add(new Ceiling(source, limit, used(folder, v1), true, REMEDY));
            }
        }
        return ceilings;
    }

    private static KernelFile stat(Path folder) {
        return KernelFile.read(folder.resolve("memory.stat"));
    }

    /** The kernel drops caches before it kills. */
    private static long used(Path folder, boolean v1) {
        KernelFile stat = stat(folder);
        if (v1
                && stat.bytes("total_rss")
                        != ABSENT) { // Its usage also has kernel caches, which it does not tell apart.
            return stat.size("total_rss") + stat.size("total_shmem");
        }
        long used = KernelFile.read(folder.resolve(v1 ? "memory.usage_in_bytes" : "memory.current"))
                .bytes();
        return Math.max(
                0, used - stat.size("active_file") - stat.size("inactive_file") - stat.size("slab_reclaimable"));
    }
}
