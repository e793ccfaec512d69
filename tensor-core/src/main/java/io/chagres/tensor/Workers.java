package io.chagres.tensor;

import io.chagres.ffi.blas.ThreadSetting;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * The threads of our own kernels. The caller works too, batches go to whoever is free, and nobody spins or waits for a
 * helper that has not started. So on busy cores a call takes about as long as on one thread. Any thread may call.
 */
final class Workers {
    private static final ThreadPoolExecutor POOL = pool(Math.max(ThreadSetting.get() - 1, 1));

    private final long units;
    private final long batch;
    private final IntFunction<Parallel.Share> shares;
    private final AtomicLong next = new AtomicLong();
    private final Semaphore finished = new Semaphore(0);
    private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();

    private Workers(long units, long batch, IntFunction<Parallel.Share> shares) {
        this.units = units;
        this.batch = batch;
        this.shares = shares;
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
    static void run(int threads, long units, long batch, IntFunction<Parallel.Share> shares) {
        new Workers(units, batch, shares).run(threads);
    }

    private void run(int threads) {
        Helper[] helpers = new Helper[threads - 1];
        for (int i = 0; i < helpers.length; i++) {
            helpers[i] = new Helper(i + 1);
        }
        try {
            for (Helper helper : helpers) {
                POOL.execute(helper);
            }
            work(0);
        } finally {
            for (Helper helper : helpers) {
                if (helper.claimed.compareAndSet(false, true)) {
                    POOL.remove(helper);
                } else {
                    finished.acquireUninterruptibly();
                }
            }
        }
        Throwable thrown = failure.get();
        if (thrown instanceof Error error) {
            throw error;
        }
        if (thrown instanceof RuntimeException exception) {
            throw exception;
        }
    }

    private void work(int thread) {
        try {
            Parallel.Share share = shares.apply(thread);
            for (long from = next.getAndAdd(batch); from < units; from = next.getAndAdd(batch)) {
                share.run(from, Math.min(from + batch, units));
            }
        } catch (RuntimeException | Error e) {
            failure.compareAndSet(null, e);
            next.set(units);
        }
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
                work(thread);
                finished.release();
            }
        }
    }
}
