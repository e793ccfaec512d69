package io.chagres.transport.internal.verbs;

import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Tells the one thread that uses an end of a lane that it is worth trying again. That thread clears it, looks at the
 * lane, and then awaits it, so nothing that happens in between is lost. Any thread may {@link #run} it, under any lock.
 */
final class Wakeup implements Runnable {
    private final AtomicReference<@Nullable Runnable> sleeper = new AtomicReference<>();
    private volatile boolean raised;

    void clear() {
        if (raised) {
            raised = false;
        }
    }

    /** Runs the action once, as soon as this has been run since it was cleared. */
    void await(Runnable action) {
        sleeper.set(action);
        if (raised) {
            wake();
        }
    }

    @Override
    public void run() {
        raised = true;
        wake();
    }

    private void wake() {
        Runnable action = sleeper.get() == null ? null : sleeper.getAndSet(null);
        if (action != null) {
            action.run();
        }
    }
}
