package io.chagres.ffi.blas;

import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.function.IntSupplier;

/**
 * Runs LAPACK on threads with large stacks. Threaded LU recurses with half a megabyte in each frame, which jumps the
 * guard page of a Java stack and kills the process without a message.
 */
final class DeepStack {
    /** Address space: only the pages that are touched take memory. */
    private static final long STACK_BYTES = 32L << 20;

    private static final ThreadFactory THREADS = Thread.ofPlatform()
            .name("chagres-lapack-", 1)
            .daemon()
            .stackSize(STACK_BYTES)
            .inheritInheritableThreadLocals(false)
            .factory();

    /** The gate bounds how many are busy, and idle ones end after a minute. */
    private static final Executor WORKERS = Executors.newCachedThreadPool(THREADS);

    private static final Thread STRANGER = THREADS.newThread(() -> {});

    private DeepStack() {}

    static boolean canReach(MemorySegment segment) {
        return segment.isAccessibleBy(STRANGER);
    }

    /** Waits through interrupts, because the routine cannot be stopped and is using the caller's memory. */
    static int call(double multiplyAdds, IntSupplier routine) {
        CallGate.INSTANCE.enter(multiplyAdds);
        try {
            return CompletableFuture.supplyAsync(routine::getAsInt, WORKERS).join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        } finally {
            CallGate.INSTANCE.leave();
        }
    }
}
