package io.chagres.memory.internal.mapped;

import io.chagres.ffi.NativeMemory;
import io.chagres.memory.Scope;
import io.chagres.memory.internal.Account;
import io.chagres.memory.internal.ByteCounter;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;

/** Mapped files, which are counted for a budget but not limited by it. */
public final class Mappings {
    private Mappings() {}

    /** Maps a whole file read-only, and counts it for the innermost scope's budget until the arena ends. */
    public static MemorySegment map(FileChannel file, Arena arena) throws IOException {
        ByteCounter mapped = Account.of(Scope.current().budget()).mapped;
        MemorySegment segment = file.map(FileChannel.MapMode.READ_ONLY, 0, file.size(), arena);
        long bytes = segment.byteSize();
        NativeMemory.atEndOf(arena, () -> mapped.add(-bytes));
        mapped.add(bytes);
        return segment;
    }
}
