package io.chagres.ffi.verbs;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/**
 * Calls the data path of a provider's function table, as the header's inline functions do. Pointers go as
 * numbers, which both supported processors pass alike, so that a call checks no segment. The calls are not
 * marked critical: a software device enters the kernel in them, and would hold up the collector.
 */
final class Provider {
    private static final MethodHandle POST =
            Linker.nativeLinker().downcallHandle(FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG));
    private static final MethodHandle POLL =
            Linker.nativeLinker().downcallHandle(FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_INT, JAVA_LONG));

    private Provider() {}

    /** {@code post_send}, {@code post_recv} or {@code post_srq_recv}. */
    static int post(MemorySegment function, long queue, long requests, long refused) {
        try {
            return (int) POST.invokeExact(function, queue, requests, refused);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new AssertionError("a C function cannot throw", e);
        }
    }

    static int poll(MemorySegment function, long queue, int most, long completions) {
        try {
            return (int) POLL.invokeExact(function, queue, most, completions);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new AssertionError("a C function cannot throw", e);
        }
    }
}
