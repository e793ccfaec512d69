package io.chagres.tensor.internal.parallel;

import io.chagres.ffi.blas.ThreadSetting;
import io.chagres.tensor.internal.loops.Tiering;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The threads of our own kernels. The caller works too, batches go to whoever is free, and nobody spins or waits for a
 * helper that has not started. So on busy cores a call takes about as long as on one thread. Any thread may call.
 */
final class Workers {
    private static final ThreadPoolExecutor POOL = pool(Math.max(ThreadSetting.get() - 1, 1));

    private final int threads;
    private final long units;
    private final long batch;
    private final Parallel.Task task;
    private final MemorySegment[] memory;
    private final MemorySegment scratch;
    private final AtomicLong next = new AtomicLong();
    private final Semaphore finished = new Semaphore(0);
    private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();

    private Workers(
            int threads, long units, long batch, Parallel.Task task, MemorySegment[] memory, MemorySegment scratch) {
        this.threads = threads;
        this.units = units;
        this.batch = batch;
        this.task = task;
        this.memory = memory;
        this.scratch = scratch;
    }

    private static ThreadPoolExecutor pool(int threads) {
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                threads,
                threads,
                1,
                TimeUnit.MINUTES,
                new LinkedBlockingQueue<>(),
                Thread.ofPlatform()
                        .name("chagres-kernel-", 1)
                        .daemon()
                        .inheritInheritableThreadLocals(false)
                        .factory());
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    /** Returns or throws only once no helper touches the work any more, even if interrupted. */
    static void run(
            int threads, long units, long batch, Parallel.Task task, MemorySegment[] memory, MemorySegment scratch) {
        new Workers(threads, units, batch, task, memory, scratch).run();
    }

    private Parallel.Share start(int thread) {
        long each = scratch.byteSize() / threads;
        return task.start(memory, scratch.asSlice(thread * each, each));
    }

    /** While a loop is so young that helpers would slow it, the caller works alone. */
    private void run() {
        Parallel.Share own = start(0);
        while (next.get() < units) {
            together(own);
            work(own, true);
        }
        Throwable thrown = failure.get();
        if (thrown instanceof Error error) {
            throw error;
        }
        if (thrown instanceof RuntimeException exception) {
            throw exception;
        }
    }

    private void together(Parallel.Share own) {
        Helper[] helpers = new Helper[threads - 1];
        for (int i = 0; i < helpers.length; i++) {
            helpers[i] = new Helper(i + 1);
        }
        try {
            for (Helper helper : helpers) {
                POOL.execute(helper);
            }
            work(own, false);
        } finally {
            for (Helper helper : helpers) {
                if (helper.claimed.compareAndSet(false, true)) {
                    POOL.remove(helper);
                } else {
                    finished.acquireUninterruptibly();
                }
            }
        }
    }

    /** Takes batches for as long as they run young loops, or for as long as they do not. */
    private void work(Parallel.Share share, boolean whileYoung) {
        try {
            for (long from = next.getAndAdd(batch); from < units; from = next.getAndAdd(batch)) {
                long before = Tiering.youngRuns();
                share.run(from, Math.min(from + batch, units));
                if ((Tiering.youngRuns() != before) != whileYoung) {
                    return;
                }
            }
        } catch (RuntimeException | Error e) {
            fail(e);
        }
    }

    private void fail(Throwable cause) {
        failure.compareAndSet(null, cause);
        next.set(units);
    }

    private final class Helper implements Runnable {
        private final int thread;
        private final AtomicBoolean claimed = new AtomicBoolean();

        Helper(int thread) {
            this.thread = thread;
        }

        @Override
        public void run() {
            if (claimed.compareAndSet(false, true)) {
                try {
                    work(start(thread), false);
                } catch (RuntimeException | Error e) {
                    fail(e);
                } finally {
                    finished.release();
                }
            }
        }
    }
}
