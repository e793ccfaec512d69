package io.chagres.verbs.internal.sync;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/**
 * The lock of a post or a poll. It costs one atomic instruction, where a monitor costs two, because its holder wakes nobody.
 * A thread that finds it taken spins, and then sleeps for short times. So a holder must not block. It is not reentrant.
 */
public final class SpinLock {
    private static final int SPINS = 200;

    /** A software device does a request's work inside the post, and a holder may lose its core. */
    private static final long NAP_NANOS = 20_000;

    private final AtomicBoolean taken = new AtomicBoolean();

    /** Takes the lock. An interrupt does not end the wait, and stays set. */
    public void lock() {
        if (!taken.compareAndSet(false, true)) {
            await();
        }
    }

    private void await() {
        boolean interrupted = false;
        int spins = SPINS;
        while (taken.get() || !taken.compareAndSet(false, true)) {
            if (spins > 0) {
                spins--;
                Thread.onSpinWait();
            } else {
                interrupted |= Thread.interrupted();
                LockSupport.parkNanos(this, NAP_NANOS);
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    public void unlock() {
        taken.setRelease(false);
    }
}
