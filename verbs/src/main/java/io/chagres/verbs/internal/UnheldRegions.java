package io.chagres.verbs.internal;

import io.chagres.verbs.MemoryRegion;
import io.chagres.verbs.ProtectionDomain;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Makes regions that do not keep their memory allocated, for a cache of registrations. They never have remote access.
 * The caller must hold a loan during each request, and close the region before the memory returns to the system.
 */
public final class UnheldRegions {
    private static volatile @Nullable BiFunction<ProtectionDomain, MemorySegment, MemoryRegion> factory;

    private UnheldRegions() {}

    /** Called as {@link ProtectionDomain} is initialized, which has no public way to make such a region. */
    public static void madeBy(BiFunction<ProtectionDomain, MemorySegment, MemoryRegion> maker) {
        factory = maker;
    }

    /** Registers memory that our own requests may read and write. */
    public static MemoryRegion register(ProtectionDomain domain, MemorySegment memory) {
        return Objects.requireNonNull(factory).apply(domain, memory);
    }
}
