package io.chagres.tensor.internal.loops;

import io.chagres.ffi.blas.ThreadSetting;
import io.chagres.memory.Scope;
import java.lang.foreign.MemorySegment;

/** The scratch space of kernels. Work that writes in several steps takes it ahead, so that no budget can stop it halfway. */
public final class Scratch {
    /** Waking a thread takes about as long as adding this many elements. */
    public static final long THREADED_FROM = 1 << 18;

    /** About how many elements a thread takes at a time. */
    public static final long BATCH = 1 << 17;

    /** The most elements in a tile. */
    public static final int TILE = 1024;

    /** Enough for the operands, constants and values in between of an optimizer's longest formula. */
    private static final int TILES_AHEAD = 16;

    private static final ScopedValue<MemorySegment> AHEAD = ScopedValue.newInstance();

    private Scratch() {}

    /** Tiles lie a few cache lines more than a power of two apart, so that loads are not mistaken for recent stores. */
    public static long tileBytes(long elements) {
        return (elements * Long.BYTES + 63 & -64) + 320;
    }

    /**
     * Runs all the writes, or none if the budget refuses their scratch space. They must be copies or short expressions
     * into existing tensors of at most that many elements, which overlap an input only element for element.
     */
    public static void ahead(long elements, Runnable writes) {
        long threads = elements < THREADED_FROM ? 1 : Math.min(ThreadSetting.forCaller(), elements / BATCH);
        try (Scope temporary = Scope.open()) {
            long bytes = threads * TILES_AHEAD * tileBytes(Math.min(elements, TILE));
            ScopedValue.where(AHEAD, temporary.allocateUninitialized(bytes)).run(writes);
        }
    }

    /** Space for one kernel call: what was taken ahead, or else new memory of the given scope. */
    public static MemorySegment take(Scope scope, long bytes) {
        return AHEAD.isBound() && bytes <= AHEAD.get().byteSize()
                ? AHEAD.get().asSlice(0, bytes)
                : scope.allocateUninitialized(bytes);
    }
}
