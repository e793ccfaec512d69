package io.chagres.transport;

import io.chagres.transport.internal.link.Device;
import io.chagres.transport.internal.link.Timeouts;
import io.chagres.transport.internal.link.Waiter;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ProtocolException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Whether a connection works, and if not, why. It is open, then perhaps <em>ended</em> (the peer has
 * gone, but its last messages can still be received), then <em>closed</em>. Threads use its memory
 * only between {@link #enter} and {@link #exit}, and the last one out of a closed connection frees it.
 */
final class Lifecycle implements Waiter.Owner {
    /** What the connection does at each step, once. */
    interface Teardown {
        void ended();

        void closed();

        void free();
    }

    private record Cause(String text, @Nullable Throwable thrown) {}

    /** Thrown inside the module at a thread that finds the connection already ended or closed. */
    private static final class Over extends IOException {
        private static final long serialVersionUID = 1;
    }

    /** The right to send or to receive, which one thread has at a time. */
    final class Turn {
        private final String operation;
        private final int bit;
        private final ReentrantLock queue = new ReentrantLock();
        private final Condition free = queue.newCondition();
        private final AtomicInteger waiting = new AtomicInteger();

        private Turn(String operation, int bit) {
            this.operation = operation;
            this.bit = bit;
        }

        /** Enters and takes the turn, mostly in one atomic step. Returns the patience that is left. */
        long enter(long patience) throws IOException {
            int state = users.get();
            if ((state & (CLOSED | bit)) == 0
                    && !Thread.currentThread().isInterrupted()
                    && users.compareAndSet(state, state + bit + 1)) {
                return patience;
            }
            if (!Lifecycle.this.enter()) {
                throw failure(operation);
            }
            boolean taken = false;
            try {
                long left = await(patience);
                taken = true;
                return left;
            } catch (InterruptedException | TimeoutException e) {
                throw failure(operation, e, false);
            } finally {
                if (!taken) {
                    Lifecycle.this.exit();
                }
            }
        }

        private long await(long patience) throws InterruptedException, TimeoutException {
            queue.lockInterruptibly();
            waiting.incrementAndGet();
            try {
                long left = patience;
                while ((users.getAndUpdate(state -> state | bit) & bit) != 0) {
                    if (left <= 0) {
                        throw new TimeoutException(Timeouts.describe(patience));
                    }
                    left = free.awaitNanos(left);
                }
                return Math.max(0, left);
            } finally {
                waiting.decrementAndGet();
                queue.unlock();
            }
        }

        void exit() {
            int state = users.addAndGet(-bit - 1);
            if (waiting.get() > 0) {
                queue.lock();
                try {
                    free.signal();
                } finally {
                    queue.unlock();
                }
            }
            freeIfLast(state);
        }
    }

    private static final int CLOSED = Integer.MIN_VALUE;

    final Turn sending = new Turn("send", 1 << 30);
    final Turn receiving = new Turn("receive", 1 << 29);

    final String peer;

    private final Teardown teardown;
    private final AtomicReference<@Nullable Cause> cause = new AtomicReference<>();
    private final CompletableFuture<Boolean> freed = new CompletableFuture<>();

    /** The number of threads inside, plus the bits of {@link #CLOSED} and of the turns that are taken. */
    private final AtomicInteger users = new AtomicInteger();

    Lifecycle(String peer, Teardown teardown) {
        this.peer = peer;
        this.teardown = teardown;
    }

    boolean isOpen() {
        return cause.get() == null;
    }

    void checkOpen() throws IOException {
        if (!isOpen()) {
            throw new Over();
        }
    }

    @Override
    public void checkNotClosed() throws IOException {
        if (users.get() < 0) {
            throw new Over();
        }
    }

    /** Returns false if the connection is closed; otherwise {@link #exit} must follow. */
    boolean enter() {
        for (int count = users.get(); count >= 0; count = users.get()) {
            if (users.compareAndSet(count, count + 1)) {
                return true;
            }
        }
        return false;
    }

    void exit() {
        freeIfLast(users.decrementAndGet());
    }

    private void freeIfLast(int state) {
        if (state == CLOSED) {
            try {
                teardown.free();
            } finally {
                freed.complete(true);
            }
        }
    }

    /** Notes that a lane failed. The caller has entered. */
    void end(IOException failure) {
        if (failure instanceof ProtocolException) {
            close(peer + " broke the protocol: " + failure.getMessage(), failure);
        } else if (failure instanceof EOFException) {
            end(peer + " closed the connection", null);
        } else {
            end("lost the connection to " + peer + ": " + failure.getMessage(), failure);
        }
    }

    private void end(String text, @Nullable Throwable thrown) {
        if (cause.compareAndSet(null, new Cause(text, thrown))) {
            teardown.ended();
        }
    }

    /** Closes without waiting for the threads inside. */
    void close(String text, @Nullable Throwable thrown) {
        if (!enter()) {
            return;
        }
        try {
            end(text, thrown);
            if (users.getAndUpdate(count -> count | CLOSED) >= 0) {
                teardown.closed();
            }
        } finally {
            exit();
        }
    }

    /** Waits for the threads inside a closed connection, which have all been woken, to leave. */
    void awaitFreed() {
        freed.join();
    }

    /** The exception for a call on a connection that is no longer open. */
    TransportException failure(String operation) {
        Cause known = cause.get();
        TransportException failure = known == null
                ? new TransportException(operation + ": the connection to " + peer + " failed")
                : new TransportException(operation + ": " + known.text(), known.thrown());
        return failure.during(operation);
    }

    /**
     * Turns what stopped a call into what its caller sees. A call that is given up {@code midway}
     * closes the connection, since the peer would take what comes next for the rest of it.
     */
    IOException failure(String operation, Exception stop, boolean midway) {
        String consequence = midway ? "; the connection is now closed" : "";
        return switch (stop) {
            case TransportException explained -> explained;
            case InterruptedIOException explained -> explained;
            case Device.Refusal refusal -> {
                close(peer + " refused a " + operation + ", which ended the connection", refusal);
                yield new RegionRefusedException(
                        operation + ": " + peer + " refused " + refusal.getMessage() + consequence);
            }
            case IOException failure -> {
                end(failure);
                yield failure(operation);
            }
            case TimeoutException timeout -> {
                abandon(operation, "timed out", midway);
                yield new TransportTimeoutException(operation + ": timed out after " + timeout.getMessage()
                                + " waiting for " + peer + consequence)
                        .during(operation);
            }
            default -> {
                abandon(operation, "was interrupted", midway);
                Thread.currentThread().interrupt();
                yield new InterruptedIOException(operation + ": interrupted while waiting for " + peer + consequence);
            }
        };
    }

    void abandon(String operation, String how, boolean midway) {
        if (midway) {
            close("the connection to " + peer + " was closed when a " + operation + " " + how + " half way", null);
        }
    }
}
