package io.chagres.memory.internal;

import io.chagres.ffi.NativeMemory;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;

/**
 * Small allocations of the automatic scope, cut from a block that they share. A block of its own would cost each of them a
 * call of the system's allocator and a run of the collector's cleaner, which cannot keep up with a loop. The block is
 * charged whole, and is freed when all that was cut from it is unreachable. For one thread.
 */
public final class Slab {
    private static final long LARGEST = 1024;

    private static final long MIN_BYTES = 4096;
    private static final int MIN_CUTS = 16;

    /** Weak, so that the block is not held for cuts that may never come. */
    private static final ThreadLocal<WeakReference<Slab>> CURRENT = new ThreadLocal<>();

    private final MemorySegment memory;
    private long used;

    private Slab(MemorySegment memory) {
        this.memory = memory;
    }

    public static boolean suits(long size, long alignment) {
        return size >= 0
                && size <= LARGEST
                && Long.bitCount(alignment) == 1
                && alignment > 0
                && alignment <= NativeMemory.ALIGNMENT;
    }

    /**
     * Cuts a piece that {@linkplain #suits suits} a slab. It starts on a cache line.
     *
     * @param automatic takes the block, if a new one is needed
     */
    public static MemorySegment cut(Account account, Lifetime automatic, long size, boolean zeroed)
            throws AllocationRefusedException {
        long taken = Math.max(size, 1) + NativeMemory.ALIGNMENT - 1 & -NativeMemory.ALIGNMENT;
        WeakReference<Slab> current = CURRENT.get();
        Slab slab = current == null ? null : current.get();
        if (slab == null || slab.used + taken > slab.memory.byteSize()) {
            long bytes = Math.max(MIN_BYTES, MIN_CUTS * taken);
            slab = new Slab(automatic.hold(Allocator.allocate(account, bytes, 1, false), 0, bytes));
            CURRENT.set(new WeakReference<>(slab));
        }
        MemorySegment piece = slab.memory.asSlice(slab.used, size);
        slab.used += taken;
        return zeroed ? piece.fill((byte) 0) : piece;
    }
}
