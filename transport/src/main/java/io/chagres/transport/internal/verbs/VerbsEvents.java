package io.chagres.transport.internal.verbs;

import io.chagres.memory.internal.Log;
import io.chagres.transport.internal.link.Poller;
import io.chagres.transport.internal.link.Resources;
import io.chagres.verbs.CompletionQueue;
import io.chagres.verbs.CompletionSelector;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/**
 * A thread that sleeps until a completion queue has news. The endpoint's own thread cannot, because a
 * Java selector takes no foreign descriptor. Any thread may call.
 */
final class VerbsEvents implements AutoCloseable {
    private static final Duration LONG_SLEEP = Duration.ofDays(1);
    private static final long RETRY_NANOS = 100_000_000;

    private final CompletionSelector selector = new CompletionSelector();
    private final Map<CompletionQueue, Runnable> actions = new ConcurrentHashMap<>();
    private final Thread thread;
    private volatile boolean closed;

    VerbsEvents() {
        thread = Poller.daemon("chagres-verbs", this::run);
        thread.start();
    }

    /** Runs {@code poll}, which must not block, whenever the queue has completions. */
    void watch(CompletionQueue queue, Runnable poll) {
        actions.put(queue, poll);
        selector.add(queue);
    }

    void forget(CompletionQueue queue) {
        selector.remove(queue);
        actions.remove(queue);
    }

    private void run() {
        while (!closed) {
            Thread.interrupted(); // Only closing stops this thread. With the flag set, it could never sleep.
            try {
                for (CompletionQueue queue : selector.select(LONG_SLEEP)) {
                    Runnable poll = actions.get(queue);
                    if (poll != null) {
                        poll.run();
                    }
                }
            } catch (RuntimeException | Error e) {
                Log.TRANSPORT.log(
                        Level.ERROR, "the thread that waits for RDMA completions met an unexpected failure", e);
                LockSupport.parkNanos(RETRY_NANOS);
            }
        }
    }

    @Override
    public void close() {
        closed = true;
        selector.wakeup();
        Resources.join(thread);
        selector.close();
    }
}
