package io.chagres.transport;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Keeps a connection's control lane moving. A caller that waits for a reply does the work itself while
 * it spins; the endpoint's thread does it the rest of the time. Any thread may call.
 */
final class Control {
    /** After this many bytes, other connections get their turn. */
    private static final long TURN_BYTES = 1L << 20;

    final Exports exports;

    private final ReentrantLock lock = new ReentrantLock();
    private final Lifecycle lifecycle;
    private final Lane lane;
    private final Poller poller;
    private final ControlWriter writer;
    private final ControlReader reader;
    private final Queue<Request> unanswered = new ArrayDeque<>();
    private final AtomicBoolean scheduled = new AtomicBoolean();
    private final Runnable schedule = this::schedule;
    private final Runnable serve = this::serve;

    Control(Link link, Lifecycle lifecycle, Poller poller, long owner, Runnable onTaken) {
        this.lifecycle = lifecycle;
        this.lane = link.control();
        this.poller = poller;
        exports = new Exports(lock, lifecycle, link.device(), owner);
        writer = new ControlWriter(lane);
        reader = new ControlReader(lane, writer, exports, unanswered, onTaken);
    }

    /** Has the endpoint's thread look at the lane soon. */
    void schedule() {
        if (scheduled.compareAndSet(false, true)) {
            poller.execute(serve);
        }
    }

    private void serve() {
        scheduled.set(false);
        if (!lifecycle.enter()) {
            return;
        }
        lock.lock();
        try {
            advance();
        } finally {
            lock.unlock();
            lifecycle.exit();
        }
    }

    /**
     * Sends a request and waits for its reply. The caller has entered the connection, and keeps within
     * {@link Frame#MAX_REQUESTS}. If this throws, it must see to it that the connection has ended, and
     * then call {@link #quiesce}, before the payload is its own again.
     */
    Frame call(Frame frame, MemorySegment payload, Waiter waiter)
            throws IOException, InterruptedException, TimeoutException {
        Request request = new Request(frame, payload, waiter);
        lock.lock();
        try {
            lifecycle.checkOpen();
            unanswered.add(request);
            writer.request(request);
            advance();
        } finally {
            lock.unlock();
        }
        while (true) {
            boolean open = lifecycle.isOpen();
            Frame reply = request.reply;
            if (reply != null) {
                return reply;
            }
            if (!open) {
                lifecycle.checkOpen();
            }
            if (!waiter.spin()) {
                waiter.park();
            } else if (lock.tryLock()) {
                try {
                    advance();
                } finally {
                    lock.unlock();
                }
            }
        }
    }

    /** Moves what can move, and arranges for the endpoint's thread to carry on. The caller holds the lock. */
    private void advance() {
        try {
            for (long moved = 0; moved < TURN_BYTES; ) {
                if (!lifecycle.isOpen()) {
                    return;
                }
                // Answers leave before the next read, which costs a system call and most often finds nothing.
                long written = writer.advance();
                boolean flushed = writer.flush();
                long count = written > 0 && !flushed ? written : written + reader.advance();
                if (count == 0) {
                    lane.whenReadable(schedule);
                    if (!flushed) {
                        lane.whenWritable(schedule);
                    }
                    return;
                }
                moved += count;
            }
            schedule();
        } catch (IOException e) {
            lifecycle.end(e);
        } catch (RuntimeException | Error e) {
            lifecycle.close("the connection to " + lifecycle.peer + " failed: " + e, e);
            throw e;
        }
    }

    /** On a connection that has ended: wakes the callers, and returns when no payload or region is touched. */
    void quiesce() {
        lock.lock();
        try {
            for (Request request : unanswered) {
                request.waiter.run();
            }
            unanswered.clear();
            exports.revokeAll();
        } finally {
            lock.unlock();
        }
    }
}
