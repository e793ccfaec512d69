package io.chagres.shuffle.internal.peer;

import java.util.LinkedHashSet;
import java.util.SequencedSet;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the replies that are under way, and so their buffers and threads. A few at a time keep the disk and the
 * network busy. One that takes long, because its reader has stalled or its file is cold, stops counting among those
 * few, so that it holds up nobody else. Any thread may call.
 */
final class ReplyLimit {
    static final int PROMPT = 8;
    static final int MOST = 128;
    private static final long SLOW_AFTER_NANOS = 50_000_000;

    /** Only the first in line waits on the monitor, so the end of a reply wakes one thread and not a thousand. */
    private final ReentrantLock line = new ReentrantLock(true);

    /** Oldest first. */
    private final SequencedSet<Permit> prompt = new LinkedHashSet<>();

    private int all;

    /** One reply's place. */
    final class Permit implements AutoCloseable {
        private final long slowAt = System.nanoTime() + SLOW_AFTER_NANOS;

        @Override
        public void close() {
            synchronized (ReplyLimit.this) {
                prompt.remove(this);
                all--;
                ReplyLimit.this.notifyAll();
            }
        }
    }

    /** A place, or null if there is none just now or others wait for one. */
    synchronized @Nullable Permit tryAcquire() {
        return line.isLocked() || all == MOST || prompt.size() == PROMPT ? null : admit();
    }

    /** Waits in turn. Every reply has a deadline, so this has too. */
    Permit acquire() throws InterruptedException {
        line.lockInterruptibly();
        try {
            return awaitPlace();
        } finally {
            line.unlock();
        }
    }

    private synchronized Permit awaitPlace() throws InterruptedException {
        while (all == MOST) {
            wait();
        }
        while (prompt.size() == PROMPT) {
            long left = prompt.getFirst().slowAt - System.nanoTime();
            if (left > 0) {
                TimeUnit.NANOSECONDS.timedWait(this, left);
            } else {
                prompt.removeFirst();
            }
        }
        return admit();
    }

    private Permit admit() {
        Permit permit = new Permit();
        prompt.add(permit);
        all++;
        return permit;
    }
}
