package io.chagres.verbs;

import io.chagres.memory.internal.limits.KernelFile;
import java.nio.file.Path;

/** The kernel's limit on pinned memory. Regions count against it, and on most cards queues do too. */
public final class Memlock {
    private static final int CAP_IPC_LOCK = 14;

    private Memlock() {}

    /** The bytes that this process may pin in all; {@link Long#MAX_VALUE} if it has no limit or is exempt. */
    public static long limit() {
        String capabilities = self("status").value("CapEff:");
        boolean capable =
                !capabilities.isEmpty() && (Long.parseUnsignedLong(capabilities, 16) >> CAP_IPC_LOCK & 1) != 0;
        // The capability counts only in the first user namespace, whose map is the identity.
        boolean exempt =
                capable && self("uid_map").lines().stream().anyMatch(line -> line.matches("\\s*0\\s+0\\s+4294967295"));
        long limit = self("limits").bytes("Max locked memory");
        return exempt || limit == KernelFile.ABSENT ? Long.MAX_VALUE : limit;
    }

    /** The bytes that this process has pinned now. A page under two regions counts twice. */
    public static long pinned() {
        return self("status").size("VmPin:");
    }

    private static KernelFile self(String name) {
        return KernelFile.read(Path.of("/proc/self", name));
    }
}
