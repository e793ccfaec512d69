package io.chagres.ffi;

import io.chagres.ffi.generated.libc.libc_h;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import org.jspecify.annotations.Nullable;

/**
 * Memory from the operating system, with no lifetime of its own. The caller decides when it is freed
 * and must not let a view outlive that. Any thread may call.
 */
public final class NativeMemory {
    /** Every allocation starts on a cache line. */
    public static final int ALIGNMENT = 64;

    static final boolean LINUX = "Linux".equals(System.getProperty("os.name"));

    /** From here up memory is mapped, so that freeing it lowers the resident size at once. */
    private static final long MAP_FROM = 1L << 20;

    private static final long HUGE_PAGES_FROM = 4L << 20;

    private final MemorySegment bytes;
    private final Runnable release;

    private NativeMemory(MemorySegment start, long size, Runnable release) {
        this.bytes = MemorySegment.ofAddress(start.address()).reinterpret(size);
        this.release = release;
    }

    /** Allocates a positive multiple of {@link #ALIGNMENT} bytes, or returns null if the system refuses. */
    public static @Nullable NativeMemory allocate(long size) {
        if (size <= 0 || size % ALIGNMENT != 0) {
            throw new IllegalArgumentException("allocate: " + size + " is not a positive multiple of " + ALIGNMENT);
        }
        if (!LINUX) {
            return fromArena(size);
        }
        if (size >= MAP_FROM) {
            return map(size);
        }
        MemorySegment start = libc_h.aligned_alloc(ALIGNMENT, size);
        return start.address() == 0 ? null : new NativeMemory(start, size, () -> libc_h.free(start));
    }

    /** Takes over a native segment, which must stay valid until {@link #free} runs {@code release}. */
    public static NativeMemory adopt(MemorySegment segment, Runnable release) {
        return new NativeMemory(segment, segment.byteSize(), release);
    }

    private static @Nullable NativeMemory map(long size) {
        int protection = libc_h.PROT_READ() | libc_h.PROT_WRITE();
        int flags = libc_h.MAP_PRIVATE() | libc_h.MAP_ANONYMOUS();
        MemorySegment start = libc_h.mmap(MemorySegment.NULL, size, protection, flags, -1, 0);
        if (start.address() == -1) {
            return null;
        }
        if (size >= HUGE_PAGES_FROM) {
            libc_h.madvise(start, size, libc_h.MADV_HUGEPAGE()); // Only advice: a refusal costs speed alone.
        }
        return new NativeMemory(start, size, () -> libc_h.munmap(start, size));
    }

    @SuppressWarnings("MustBeClosedChecker") // free() closes the arena.
    private static @Nullable NativeMemory fromArena(long size) {
        Arena arena = Arena.ofShared();
        try {
            return adopt(arena.allocate(size, ALIGNMENT), arena::close);
        } catch (OutOfMemoryError e) {
            arena.close();
            return null;
        }
    }

    /** Runs an action when an arena is closed or collected. */
    public static void atEndOf(Arena arena, Runnable action) {
        MemorySegment _ = MemorySegment.NULL.reinterpret(arena, _ -> action.run());
    }

    /** Has malloc return the pages that it holds free, which it otherwise does only at the end of its heap. */
    public static void releaseFreePages() {
        Linker linker = Linker.nativeLinker();
        // Looked up here and not generated, because only glibc has it.
        MemorySegment trim = linker.defaultLookup().find("malloc_trim").orElse(null);
        if (trim != null) {
            try {
                int _ = (int)
                        linker.downcallHandle(trim, FunctionDescriptor.of(ValueLayout.JAVA_INT, ValueLayout.JAVA_LONG))
                                .invokeExact(0L);
            } catch (RuntimeException | Error e) {
                throw e;
            } catch (Throwable e) {
                throw new AssertionError(e);
            }
        }
    }

    /** All the bytes, through a view that checks bounds but neither thread nor lifetime. */
    public MemorySegment unguarded() {
        return bytes;
    }

    /** A view of a range that is valid as long as {@code lifetime} is. */
    public MemorySegment view(long offset, long size, Arena lifetime) {
        return bytes.asSlice(offset, size).reinterpret(lifetime, null);
    }

    /** A view of a range that runs {@code whenUnreachable} once the collector finds no use of it. */
    public MemorySegment collectedView(long offset, long size, Runnable whenUnreachable) {
        return bytes.asSlice(offset, size).reinterpret(Arena.ofAuto(), _ -> whenUnreachable.run());
    }

    /** Returns the memory to where it came from. Call it once. */
    public void free() {
        release.run();
    }
}
