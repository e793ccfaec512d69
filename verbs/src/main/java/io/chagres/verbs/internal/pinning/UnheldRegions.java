package io.chagres.verbs.internal.pinning;

import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Makes regions that do not keep their memory allocated, for a cache of registrations. They never have remote access.
 * The caller must hold a loan during each request, and close the region before the memory returns to the system.
 */
public final class UnheldRegions {
    private static volatile @Nullable BiFunction<AutoCloseable, MemorySegment, AutoCloseable> factory;

    private UnheldRegions() {}

    /** Called as {@code ProtectionDomain} is initialized, which has no public way to make such a region. */
    public static void madeBy(BiFunction<AutoCloseable, MemorySegment, AutoCloseable> maker) {
        factory = maker;
    }

    /** Takes a {@code ProtectionDomain}, and returns a {@code MemoryRegion} that our own requests may read and write. */
    public static AutoCloseable register(AutoCloseable domain, MemorySegment memory) {
        return Objects.requireNonNull(factory).apply(domain, memory);
    }
}
