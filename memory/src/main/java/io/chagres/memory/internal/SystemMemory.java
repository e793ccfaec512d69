package io.chagres.memory.internal;

import io.chagres.ffi.NativeMemory;
import org.jspecify.annotations.Nullable;

/** Where the allocator gets new memory when the pool has none. Any thread may call. */
public interface SystemMemory {
    /**
     * Takes bytes from the operating system, for which {@code root} has already been charged.
     *
     * @return null if the operating system refuses
     * @throws AllocationRefusedException if taking them would get the process killed
     */
    @Nullable
    NativeMemory allocate(Account root, long bytes) throws AllocationRefusedException;
}
