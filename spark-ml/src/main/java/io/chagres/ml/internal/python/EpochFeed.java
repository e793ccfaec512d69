package io.chagres.ml.internal.python;

import io.chagres.ml.Epoch;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A listener that hands each epoch to a thread of Python, which fetches it. Training waits for that thread's answer. This
 * needs no callback server, so Python opens no port.
 */
public final class EpochFeed implements Consumer<Epoch> {
    private @Nullable Epoch waiting;
    private boolean closed;

    /** Throws if the feed is closed before Python has answered. */
    @Override
    public synchronized void accept(Epoch epoch) {
        waiting = epoch;
        notifyAll();
        while (waiting != null && !closed) {
            pause();
        }
        if (waiting != null) {
            throw new IllegalStateException("fit: the listener in Python stopped training");
        }
    }

    /** Waits for an epoch. It gives null once the feed is closed. */
    public synchronized @Nullable Epoch next() {
        while (waiting == null && !closed) {
            pause();
        }
        return closed ? null : waiting;
    }

    /** Those of the epoch that waits, in a class whose methods Py4J may call. */
    public synchronized Map<String, Double> metrics() {
        return new LinkedHashMap<>(waiting == null ? Map.of() : waiting.metrics());
    }

    /** Lets training go on. */
    public synchronized void answer() {
        waiting = null;
        notifyAll();
    }

    /** Ends all waits, and the training if it is still running. */
    public synchronized void close() {
        closed = true;
        notifyAll();
    }

    @SuppressWarnings("WaitNotInLoop") // Its callers loop.
    private void pause() {
        try {
            wait();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            close();
        }
    }
}
