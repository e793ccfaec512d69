package io.chagres.verbs;

import io.chagres.ffi.verbs.EventFd;
import io.chagres.verbs.internal.sync.Deadline;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.spi.AbstractInterruptibleChannel;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * The threads that wait on one object's descriptors. Each has an eventfd of its own while it waits, so
 * that none can swallow a signal meant for another. Any thread may call.
 */
final class Sleepers {
    private final List<Wait> waits = new ArrayList<>();
    private final Deque<EventFd> spare = new ArrayDeque<>();
    private boolean wakeupPending;

    /** Starts a wait. Check the condition after this and before each sleep, and no nudge is lost. */
    synchronized Wait begin(Deadline deadline) {
        Wait wait = new Wait(spare.isEmpty() ? Failures.get("wait", EventFd::new) : spare.pop(), deadline);
        wait.woken = wakeupPending;
        wakeupPending = false;
        waits.add(wait);
        return wait;
    }

    /** Makes every waiting thread check its condition again. */
    synchronized void nudge() {
        waits.forEach(wait -> wait.event.signal());
    }

    /** Ends every wait, or the next one if there is none. */
    synchronized void wakeup() {
        wakeupPending = waits.isEmpty();
        waits.forEach(wait -> wait.woken = true);
        nudge();
    }

    /** Call it when no thread can wait any more. */
    synchronized void close() {
        spare.forEach(EventFd::close);
        spare.clear();
    }

    /** One thread's wait. */
    final class Wait implements AutoCloseable {
        private final EventFd event;
        private final Deadline deadline;
        private volatile boolean woken;

        private Wait(EventFd event, Deadline deadline) {
            this.event = event;
            this.deadline = deadline;
        }

        /** Whether the time is up, or the thread was woken or interrupted. */
        boolean isOver() {
            return woken
                    || deadline.remainingNanos() <= 0
                    || Thread.currentThread().isInterrupted();
        }

        /** Sleeps until something may have changed, and tells which descriptors are readable. */
        boolean[] sleep(int... descriptors) {
            boolean[] readable = new InterruptHook(event).poll(descriptors, deadline.remainingNanos());
            if (readable[descriptors.length]) {
                event.clear();
            }
            return readable;
        }

        @Override
        public void close() {
            synchronized (Sleepers.this) {
                waits.remove(this);
                spare.push(event);
            }
        }
    }

    /** Only a channel is told of {@link Thread#interrupt}, which alone would not end a native call. */
    private static final class InterruptHook extends AbstractInterruptibleChannel {
        private final EventFd event;

        InterruptHook(EventFd event) {
            this.event = event;
        }

        boolean[] poll(int[] descriptors, long nanos) {
            begin();
            try {
                return Failures.get("wait", () -> event.poll(descriptors, nanos));
            } finally {
                try {
                    end(true);
                } catch (AsynchronousCloseException _) {
                    // The thread stays interrupted, which ends its wait.
                }
            }
        }

        @Override
        protected void implCloseChannel() {
            event.signal();
        }
    }
}
