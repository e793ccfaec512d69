package io.chagres.tools.doctor;

import io.chagres.memory.Budget;
import io.chagres.memory.MemorySnapshot;
import io.chagres.memory.internal.Sizes;
import io.chagres.tensor.Blas;
import io.chagres.verbs.Memlock;
import java.io.File;
import java.lang.management.ManagementFactory;
import java.util.List;

/** What the doctor finds out about the JVM and the limits that it runs under. */
final class HostChecks {
    private static final long ROOMY = 256 << 20;

    private HostChecks() {}

    static Finding jdk() {
        String detail = System.getProperty("java.vendor") + " " + Runtime.version() + " on "
                + System.getProperty("os.name") + " " + System.getProperty("os.arch");
        return Finding.ok("jdk", detail);
    }

    static Finding flags() {
        Module bindings = ModuleLayer.boot().findModule("io.chagres.ffi").orElse(Memlock.class.getModule());
        List<String> flags = ManagementFactory.getRuntimeMXBean().getInputArguments();
        if (!bindings.isNativeAccessEnabled()) {
            return Finding.warn(
                    "jvm flags",
                    "native access is not enabled, so the JVM warns or refuses",
                    "Add --enable-native-access=ALL-UNNAMED, or io.chagres.ffi on the module path.");
        }
        if (flags.contains("-Xint") || flags.stream().anyMatch(flag -> flag.matches("-XX:TieredStopAtLevel=[0-3]"))) {
            return Finding.warn(
                    "jvm flags",
                    "the optimizing compiler is off, so measurements will be slow",
                    "Remove -Xint and -XX:TieredStopAtLevel, from JAVA_TOOL_OPTIONS too.");
        }
        return Finding.ok("jvm flags", "native access is enabled");
    }

    static Finding vectorApi() {
        String flag = "--add-modules=jdk.incubator.vector";
        return ModuleLayer.boot().findModule("jdk.incubator.vector").isPresent()
                ? Finding.ok("vector api", "on; your own programs need " + flag)
                : Finding.warn("vector api", "off, which slows tensors but not RDMA", "Add " + flag + ".");
    }

    static Finding blas() {
        Blas blas = Blas.inUse();
        return blas.isNative()
                ? Finding.ok("blas", blas.toString())
                : Finding.warn(
                        "blas",
                        "tensors multiply in Java: " + blas.reason(),
                        "Install OpenBLAS (Debian: libopenblas0), or set CHAGRES_UNPACK_DIR to a folder that may hold programs.");
    }

    static Finding memlock(long limit) {
        String fix = "Raise it: ulimit -l unlimited; in /etc/security/limits.conf '* - memlock unlimited';"
                + " systemd: LimitMEMLOCK=infinity; Docker: --ulimit memlock=-1.";
        if (limit >= ROOMY) {
            return Finding.ok("memlock", limit == Long.MAX_VALUE ? "no limit" : Sizes.format(limit));
        }
        String detail = "this process may pin " + Sizes.format(limit);
        return limit < 256 << 10
                ? Finding.fail("memlock", detail + ", too little for a connection", fix)
                : Finding.warn("memlock", detail + ", so large transfers go in pieces and connections are few", fix);
    }

    static Finding memory() {
        MemorySnapshot.Limit nearest = MemorySnapshot.take().limit();
        long limit = Budget.root().limit();
        String detail = nearest.source() + " allows " + Sizes.format(nearest.bytes()) + ", the heap may take "
                + Sizes.format(Runtime.getRuntime().maxMemory()) + " and native memory " + Sizes.format(limit);
        return limit >= ROOMY
                ? Finding.ok("memory", detail)
                : Finding.warn(
                        "memory", detail, "Lower -Xmx, raise the container's limit, or set -Dchagres.memory.limit.");
    }

    static Finding sharedMemory(File folder) {
        String fix = "Mount a larger tmpfs there (Docker: --shm-size=1g; Kubernetes: an emptyDir with medium Memory).";
        if (!folder.canWrite()) {
            return Finding.warn("shared memory", folder + " is missing or not writable", fix);
        }
        String detail = folder + " has " + Sizes.format(folder.getUsableSpace()) + " free";
        return folder.getUsableSpace() >= ROOMY
                ? Finding.ok("shared memory", detail)
                : Finding.warn("shared memory", detail, fix);
    }
}
