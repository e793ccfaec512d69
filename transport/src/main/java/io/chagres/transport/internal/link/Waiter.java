package io.chagres.transport.internal.link;

import java.io.IOException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * How a caller passes the time between attempts that got nowhere: it spins briefly, then parks until
 * it is woken, interrupted or late. One thread at a time waits; any thread may {@link #run} it.
 */
public final class Waiter implements Runnable {
    /** Longer than a wake-up through the endpoint's thread, or one side's sleep would send the other to sleep too. */
    private static final long SPIN_NANOS = Runtime.getRuntime().availableProcessors() > 1 ? 200_000 : 0;

    /** Reading the clock takes longer than looking at a ring, so this many looks follow each reading. */
    private static final int QUICK_SPINS = 32;

    /** After this a spinner yields, in case the peer that it waits for needs its core. */
    private static final long YIELD_AFTER_NANOS = 10_000;

    /** A yield that lasts longer than this let another thread run. */
    private static final long LONE_YIELD_NANOS = 3_000;

    /** A long transfer earns a new deadline with every so many bytes, which a trickle cannot reach. */
    private static final long BYTES_PER_DEADLINE = 4L << 20;

    private final Owner owner;
    private volatile @Nullable Thread parked;
    private volatile boolean woken;
    private long timeout;
    private long deadline;
    private long moved;
    private int quickSpins;
    private boolean idle;
    private long idleSince;

    /** The clock is first read when a call has to wait, so one that never waits does without. */
    private boolean timed;

    /** Whether others wanted this core at the last yield, in which case spinning only keeps them from it. */
    private boolean crowded;

    /** What a caller waits on. */
    public interface Owner {
        /** Throws once there is nothing left to wait for. */
        void checkNotClosed() throws IOException;
    }

    public Waiter(Owner owner) {
        this.owner = owner;
    }

    public void start(long timeoutNanos) {
        timeout = timeoutNanos;
        timed = false;
        moved = 0;
        idle = false;
        quickSpins = 0;
    }

    long remainingNanos() {
        return remainingAt(System.nanoTime());
    }

    private long remainingAt(long now) {
        if (!timed) {
            timed = true;
            deadline = now + timeout;
        }
        return deadline - now;
    }

    /** Notes progress. A peer that keeps a caller busy must not hide an interrupt from it. */
    public void moved(long bytes) throws InterruptedException {
        idle = false;
        moved += bytes;
        if (moved >= BYTES_PER_DEADLINE) {
            start(timeout);
            checkInterrupt();
        }
    }

    /** Notes progress that earns no new deadline. */
    public void keepSpinning() {
        idle = false;
    }

    /** Returns true to try again at once, or false to arrange a wake-up and {@link #park}. */
    public boolean spin() throws IOException, InterruptedException, TimeoutException {
        if (quickSpins > 0) {
            quickSpins--;
            return true;
        }
        owner.checkNotClosed();
        checkInterrupt();
        long now = System.nanoTime();
        if (remainingAt(now) <= 0) {
            throw new TimeoutException(Timeouts.describe(timeout));
        }
        if (!idle) {
            idle = true;
            idleSince = now;
        }
        if (now - idleSince >= SPIN_NANOS || Thread.currentThread().isVirtual()) {
            return false;
        }
        if (!crowded && now - idleSince < YIELD_AFTER_NANOS) {
            Thread.onSpinWait();
            quickSpins = QUICK_SPINS;
        } else {
            yieldCore();
            crowded = System.nanoTime() - now > LONE_YIELD_NANOS;
        }
        return true;
    }

    @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on the hint.
    private static void yieldCore() {
        Thread.yield();
    }

    /** Returns when there is a reason to try again; the next {@link #spin} reports a bad one. */
    public void park() {
        Thread self = Thread.currentThread();
        parked = self;
        for (long left = remainingNanos(); !woken && left > 0 && !self.isInterrupted(); left = remainingNanos()) {
            LockSupport.parkNanos(this, left);
        }
        parked = null;
        woken = false;
    }

    /** Ends the current or the next {@link #park}. */
    @Override
    public void run() {
        woken = true;
        LockSupport.unpark(parked);
    }

    public static void checkInterrupt() throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
    }
}
