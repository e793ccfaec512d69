package io.chagres.ffi.shm;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.chagres.ffi.generated.shm.shm_h;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout.PathElement;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;

/** An open file that no child process inherits. It is confined to one thread at a time. */
final class Descriptor implements AutoCloseable {
    private static final StructLayout STATE = Linker.Option.captureStateLayout();
    private static final long ERRNO = STATE.byteOffset(PathElement.groupElement("errno"));
    private static final int OWNER_ONLY = 0b110_000_000;

    /** Linked again, because jextract's handle captures no errno. */
    private static final MethodHandle OPEN = Linker.nativeLinker()
            .downcallHandle(
                    shm_h.open.address(),
                    shm_h.open.makeInvoker(JAVA_INT).descriptor(),
                    Linker.Option.captureCallState("errno"),
                    Linker.Option.firstVariadicArg(2));

    private int number;

    private Descriptor(int number) {
        this.number = number;
    }

    static Descriptor open(Path path, int flags) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment state = arena.allocate(STATE);
            int number = open(state, arena.allocateFrom(path.toString()), flags | shm_h.O_CLOEXEC());
            if (number < 0) {
                throw new IOException("cannot open " + path + ": " + describe(state.get(JAVA_INT, ERRNO)));
            }
            return new Descriptor(number);
        }
    }

    private static int open(MemorySegment state, MemorySegment path, int flags) {
        try {
            return (int) OPEN.invokeExact(state, path, flags, OWNER_ONLY);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new AssertionError("a C function cannot throw", e);
        }
    }

    static String describe(int errno) {
        return shm_h.strerror(errno).getString(0);
    }

    /** It is -1 once closed, which every call refuses. */
    int number() {
        return number;
    }

    /** Leads to this very file, whatever has become of the path that it was opened by. */
    Path path() {
        return Path.of("/proc/self/fd/" + number);
    }

    @Override
    public void close() {
        if (number >= 0) {
            shm_h.close(number);
            number = -1;
        }
    }
}
