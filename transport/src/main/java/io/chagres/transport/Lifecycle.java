package io.chagres.transport;

import io.chagres.transport.internal.link.Device;
import io.chagres.transport.internal.link.Waiter;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ProtocolException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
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

    private static final int CLOSED = Integer.MIN_VALUE;

    final String peer;

    private final Teardown teardown;
    private final AtomicReference<@Nullable Cause> cause = new AtomicReference<>();
    private final CompletableFuture<Boolean> freed = new CompletableFuture<>();

    /** The number of threads inside, plus the {@link #CLOSED} bit. */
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
        if (users.decrementAndGet() == CLOSED) {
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
        return known == null
                ? new TransportException(operation + ": the connection to " + peer + " failed")
                : new TransportException(operation + ": " + known.text(), known.thrown());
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
                yield new TransportTimeoutException(
                        operation + ": timed out after " + timeout.getMessage() + " waiting for " + peer + consequence);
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
