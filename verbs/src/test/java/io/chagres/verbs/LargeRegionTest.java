package io.chagres.verbs;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class LargeRegionTest extends OnDevice {
    private static final long PIECE = 32 << 20;
    private static final int READ_WRITE = 3;
    private static final int MAP_SHARED = 1;
    private static final int MAP_PRIVATE = 2;
    private static final int MAP_FIXED = 0x10;
    private static final int MAP_ANONYMOUS = 0x20;
    private static final int MREMAP_TO_FIXED = 3;

    @Test
    void offsetsBeyond32BitsReachTheirBytes() throws Throwable {
        long far = (4L << 30) + 4096;
        End b = new End(SMALL);
        End a = new End(SMALL).connectedTo(b);
        MemorySegment memory = aliased(far + 64);
        byte[] bytes = fill(memory.asSlice(far), 1);
        MemoryRegion source = b.domain.register(memory, Access.REMOTE_READ);
        assertThat(source.remote().byteSize()).isEqualTo(far + 64);

        MemoryRegion target = a.region(128, Access.LOCAL_WRITE);
        a.pair.read(0, target, 0, 64, source.remote(), far, Signal.ALWAYS);
        a.pair.receive(1, target, 64, 64);
        b.pair.send(2, source, far, 64, Signal.ON_ERROR);
        assertThat(a.take(2)).extracting(Done::status).containsOnly(CompletionStatus.SUCCESS);
        assertThat(target.segment().toArray(JAVA_BYTE)).startsWith(bytes).endsWith(bytes);
    }

    /** One piece of memory mapped over and over, then one of its own, so that a small guest can pin 4 GiB. */
    @SuppressWarnings({"restricted", "MustBeClosedChecker"}) // The scope closes the arena.
    private MemorySegment aliased(long size) throws Throwable {
        Linker linker = Linker.nativeLinker();
        MethodHandle mmap = linker.downcallHandle(
                linker.defaultLookup().findOrThrow("mmap"),
                FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_INT, JAVA_INT, JAVA_INT, JAVA_LONG));
        MethodHandle mremap = linker.downcallHandle(
                linker.defaultLookup().findOrThrow("mremap"),
                FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_INT, JAVA_LONG),
                Linker.Option.firstVariadicArg(4));
        // Huge pages spare the emulated kernel a million faults.
        Files.writeString(Path.of("/sys/kernel/mm/transparent_hugepage/shmem_enabled"), "always");
        long reserved = (long) mmap.invoke(0L, size + 2 * PIECE, 0, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L);
        long start = (reserved + PIECE - 1) / PIECE * PIECE;
        long last = start + size / PIECE * PIECE;
        for (long piece : new long[] {start, last}) {
            assertThat((long) mmap.invoke(piece, PIECE, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0L))
                    .isEqualTo(piece);
        }
        for (long piece = start + PIECE; piece < last; piece += PIECE) {
            assertThat((long) mremap.invoke(start, 0L, PIECE, MREMAP_TO_FIXED, piece))
                    .isEqualTo(piece);
        }
        Arena arena = Arena.ofShared(); // The mappings stay until the guest ends.
        return scope.adopt(arena, MemorySegment.ofAddress(start).reinterpret(size, arena, null));
    }
}
