package io.chagres.ffi.onnx;

import static io.chagres.ffi.onnx.OrtException.check;
import static io.chagres.ffi.onnx.OrtLibrary.made;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.chagres.ffi.generated.onnx.onnx_h;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.Supplier;

/**
 * The allocator of one session. It outlives the session while outputs lie in it. Any thread may call.
 *
 * <p>It is ONNX Runtime's own, and not ours behind an upcall: a refusal must be a C++ exception, since kernels write
 * through a null pointer.
 */
public final class OrtArena implements AutoCloseable {
    private static final MemorySegment TOTAL = Arena.global().allocateFrom("TotalAllocated");

    /** An arena doubles up to this step. Larger steps would count much that is never touched. */
    private static final long LARGEST_STEP = 16 << 20;

    private static final long FIRST_REGION = 64 << 10;

    /** A literal is one object for all class loaders, which share the library and so its environment. */
    private static final Object ENVIRONMENT = "io.chagres.ffi.onnx: the environment's allocator";

    private final MemorySegment allocator;
    private boolean closed;

    OrtArena(MemorySegment session) {
        allocator = made(out -> onnx_h.CreateAllocator(session, OrtLibrary.get().cpuMemory, out));
        // The first region is never given back, so it must not be that of some large run.
        check(onnx_h.AllocatorFree(allocator, made(out -> onnx_h.AllocatorAlloc(allocator, 1, out))));
    }

    /**
     * Only an arena of the environment can have a limit. So one is registered while a session is made, and that session
     * is then its only user.
     */
    static MemorySegment withLimit(long bytes, Supplier<MemorySegment> createSession) {
        OrtLibrary library = OrtLibrary.get();
        MemorySegment settings;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment keys = arena.allocate(ADDRESS, 3);
            keys.setAtIndex(ADDRESS, 0, arena.allocateFrom("max_mem"));
            keys.setAtIndex(ADDRESS, 1, arena.allocateFrom("max_power_of_two_extend_bytes"));
            keys.setAtIndex(ADDRESS, 2, arena.allocateFrom("initial_chunk_size_bytes"));
            MemorySegment values =
                    arena.allocateFrom(JAVA_LONG, Math.max(FIRST_REGION, bytes), LARGEST_STEP, FIRST_REGION);
            settings = made(out -> onnx_h.CreateArenaCfgV2(keys, values, 3, out));
        }
        try {
            synchronized (ENVIRONMENT) {
                check(onnx_h.CreateAndRegisterAllocator(library.environment, library.cpuMemory, settings));
                try {
                    return createSession.get();
                } finally {
                    check(onnx_h.UnregisterAllocator(library.environment, library.cpuMemory));
                }
            }
        } finally {
            onnx_h.ReleaseArenaCfg(settings);
        }
    }

    /** What it holds from the system, in use or not. */
    public synchronized long bytes() {
        requireOpen();
        MemorySegment statistics = made(out -> onnx_h.AllocatorGetStats(allocator, out));
        try {
            return Long.parseLong(onnx_h.GetKeyValue(statistics, TOTAL).getString(0));
        } finally {
            onnx_h.ReleaseKeyValuePairs(statistics);
        }
    }

    private void requireOpen() {
        if (closed) {
            throw new IllegalStateException("the arena is closed");
        }
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            onnx_h.ReleaseAllocator(allocator);
        }
    }
}
