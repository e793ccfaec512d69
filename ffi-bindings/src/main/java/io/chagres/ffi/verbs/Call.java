package io.chagres.ffi.verbs;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.chagres.ffi.generated.posix.posix_h;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout.PathElement;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import java.lang.invoke.MethodHandle;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A generated function linked again so that it captures errno, which jextract's handles do not. It boxes
 * its arguments, so it is for calls that enter the kernel anyway.
 */
final class Call {
    private static final StructLayout STATE = Linker.Option.captureStateLayout();
    private static final long ERRNO = STATE.byteOffset(PathElement.groupElement("errno"));
    private static final Map<String, Call> LINKED = new ConcurrentHashMap<>();

    private final String name;
    private final MethodHandle handle;

    private record Result(Object value, int errno) {}

    private Call(String name, MemorySegment address, FunctionDescriptor descriptor) {
        this.name = name;
        this.handle =
                Linker.nativeLinker().downcallHandle(address, descriptor, Linker.Option.captureCallState("errno"));
    }

    static Call of(String name, MemorySegment address, FunctionDescriptor descriptor) {
        Call call = LINKED.get(name);
        return call != null ? call : LINKED.computeIfAbsent(name, _ -> new Call(name, address, descriptor));
    }

    /** For a function that returns its error number, of either sign. */
    static void check(String name, int result) {
        if (result != 0) {
            throw new NativeCallException(name, result);
        }
    }

    /** For a function that fails with NULL. */
    MemorySegment pointer(Object... arguments) {
        Result result = invoke(arguments);
        MemorySegment pointer = (MemorySegment) result.value();
        if (pointer.address() == 0) {
            throw new NativeCallException(name, result.errno());
        }
        return pointer;
    }

    /** For a function that fails with -1. */
    int number(Object... arguments) {
        Result result = invoke(arguments);
        int number = (int) result.value();
        if (number < 0) {
            throw new NativeCallException(name, result.errno());
        }
        return number;
    }

    /** For a function that fails with -1: false if it only has to be tried again. */
    boolean attempt(Object... arguments) {
        Result result = invoke(arguments);
        if ((int) result.value() >= 0) {
            return true;
        }
        if (result.errno() == posix_h.EAGAIN() || result.errno() == posix_h.EINTR()) {
            return false;
        }
        throw new NativeCallException(name, result.errno());
    }

    private Result invoke(Object... arguments) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment state = arena.allocate(STATE);
            Object[] all = new Object[arguments.length + 1];
            all[0] = state;
            System.arraycopy(arguments, 0, all, 1, arguments.length);
            return new Result(handle.invokeWithArguments(all), state.get(JAVA_INT, ERRNO));
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new AssertionError("a C function cannot throw", e);
        }
    }
}
