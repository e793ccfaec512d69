package io.chagres.verbs;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Pattern;

/** The kernel's limit on pinned memory. Regions count against it, and on most cards queues do too. */
public final class Memlock {
    private static final int CAP_IPC_LOCK = 14;

    private Memlock() {}

    /** The bytes that this process may pin in all; {@link Long#MAX_VALUE} if it has no limit or is exempt. */
    public static long limit() {
        boolean capable = find("status", "CapEff:\\s+(\\p{XDigit}+)")
                .filter(bits -> (Long.parseUnsignedLong(bits, 16) >> CAP_IPC_LOCK & 1) != 0)
                .isPresent();
        // The capability counts only in the first user namespace, whose map is the identity.
        if (capable && find("uid_map", "0\\s+0\\s+(4294967295)").isPresent()) {
            return Long.MAX_VALUE;
        }
        return find("limits", "Max locked memory\\s+(\\d{1,18})\\s")
                .map(Long::parseLong)
                .orElse(Long.MAX_VALUE);
    }

    /** The bytes that this process has pinned now. A page under two regions counts twice. */
    public static long pinned() {
        return 1024 * find("status", "VmPin:\\s+(\\d+) kB").map(Long::parseLong).orElse(0L);
    }

    private static Optional<String> find(String file, String pattern) {
        try {
            return Pattern.compile(pattern)
                    .matcher(Files.readString(Path.of("/proc/self", file), ISO_8859_1))
                    .results()
                    .findFirst()
                    .map(match -> match.group(1));
        } catch (IOException e) {
            return Optional.empty(); // Not Linux, so nothing is pinned by us.
        }
    }
}
