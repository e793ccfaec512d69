package io.chagres.transport.internal.link;

import io.chagres.memory.internal.Log;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The endpoint's thread. It sleeps until a watched socket is ready or it is handed a task, so it
 * wakes parked callers and serves connections that nobody attends. Any thread may call.
 */
public final class Poller implements AutoCloseable {
    /** Keeps a failure that repeats from taking a whole core. */
    private static final long RETRY_NANOS = 10_000_000;

    private final Selector selector;
    private final Thread thread;
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private volatile boolean closed;

    public Poller() throws IOException {
        selector = Selector.open();
        thread = daemon("chagres-transport", this::run);
        try {
            thread.start();
        } catch (OutOfMemoryError e) {
            Resources.close(selector);
            throw e;
        }
    }

    /** A thread that keeps neither the JVM nor its creator's thread-local values alive. */
    public static Thread daemon(String name, Runnable body) {
        return Thread.ofPlatform()
                .name(name)
                .daemon()
                .inheritInheritableThreadLocals(false)
                .unstarted(body);
    }

    /** Makes a socket non-blocking and hands it to a watch. */
    public Watch watch(SocketChannel socket) throws IOException {
        socket.configureBlocking(false);
        try {
            Watch watch = new Watch(socket.register(selector, 0));
            watch.key.attach(watch);
            return watch;
        } catch (ClosedSelectorException e) {
            throw new IOException("the endpoint was closed", e);
        }
    }

    /** Runs a task that does not block on the endpoint's thread. */
    public void execute(Runnable task) {
        tasks.add(task);
        wake();
    }

    @SuppressWarnings("ReferenceEquality") // Threads are compared by identity.
    private void wake() {
        if (Thread.currentThread() != thread) {
            selector.wakeup();
        }
    }

    private void run() {
        while (!closed) {
            Thread.interrupted(); // Only closing stops this thread. With the flag set, it could never sleep.
            try {
                if (tasks.isEmpty()) {
                    selector.select(Poller::ready);
                } else {
                    selector.selectNow(Poller::ready);
                }
                // A task that queues itself again waits until the sockets have had their turn.
                for (int count = tasks.size(); count > 0; count--) {
                    tasks.remove().run();
                }
            } catch (IOException | RuntimeException | Error e) {
                Log.TRANSPORT.log(Level.ERROR, "the endpoint's thread met an unexpected failure", e);
                LockSupport.parkNanos(RETRY_NANOS);
            }
        }
    }

    private static void ready(SelectionKey key) {
        ((Watch) key.attachment()).ready();
    }

    @Override
    public void close() {
        closed = true;
        selector.wakeup();
        Resources.join(thread);
        Resources.close(selector);
    }

    /** One-shot interest in one socket. */
    public final class Watch {
        private final SelectionKey key;
        private final AtomicReference<@Nullable Runnable> reader = new AtomicReference<>();
        private final AtomicReference<@Nullable Runnable> writer = new AtomicReference<>();

        private volatile boolean released;

        private Watch(SelectionKey key) {
            this.key = key;
        }

        public void whenReadable(Runnable action) {
            reader.set(action);
            arm(SelectionKey.OP_READ);
        }

        public void whenWritable(Runnable action) {
            writer.set(action);
            arm(SelectionKey.OP_WRITE);
        }

        private void arm(int interest) {
            try {
                if ((key.interestOpsOr(interest) & interest) == 0) {
                    wake();
                }
                if (released) {
                    fire(interest);
                }
            } catch (CancelledKeyException | ClosedSelectorException e) {
                fire(interest);
            }
        }

        private void ready() {
            int ready = SelectionKey.OP_READ | SelectionKey.OP_WRITE;
            try {
                ready = key.readyOps();
                key.interestOpsAnd(~ready);
            } catch (CancelledKeyException e) {
                // Closed meanwhile: whoever is woken finds that out.
            }
            fire(ready);
        }

        private void fire(int ready) {
            try {
                if ((ready & SelectionKey.OP_READ) != 0) {
                    runOnce(reader);
                }
            } finally {
                if ((ready & SelectionKey.OP_WRITE) != 0) {
                    runOnce(writer);
                }
            }
        }

        private static void runOnce(AtomicReference<@Nullable Runnable> slot) {
            Runnable action = slot.getAndSet(null);
            if (action != null) {
                action.run();
            }
        }

        public void close() {
            Resources.close(key.channel());
            wake(); // The descriptor itself is closed by the next selection.
            release();
        }

        /** Wakes whoever waits for the socket, now or later. */
        public void release() {
            released = true;
            fire(SelectionKey.OP_READ | SelectionKey.OP_WRITE);
        }
    }
}
