package io.chagres.transport;

import io.chagres.transport.internal.link.Lane;
import io.chagres.transport.internal.link.Link;
import io.chagres.transport.internal.link.Poller;
import io.chagres.transport.internal.link.Waiter;
import java.io.IOException;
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

    /** The callers that spin on the lane. While there are any, the endpoint's thread need not be woken for it. */
    private int attendants;

    Control(Link link, Lifecycle lifecycle, Poller poller, long owner) {
        this.lifecycle = lifecycle;
        this.lane = link.control();
        this.poller = poller;
        exports = new Exports(lock, lifecycle, link.device(), owner);
        writer = new ControlWriter(lane);
        reader = new ControlReader(lane, writer, exports, unanswered);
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
            advance(lane.patienceNanos());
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
    Frame call(Request request) throws IOException, InterruptedException, TimeoutException {
        Waiter waiter = request.waiter;
        boolean attending = !Thread.currentThread().isVirtual();
        lock.lock();
        try {
            lifecycle.checkOpen();
            request.sent = false;
            request.filled = false;
            request.answered = false;
            unanswered.add(request);
            writer.request(request);
            attendants += attending ? 1 : 0;
            advance(0);
        } finally {
            lock.unlock();
        }
        try {
            while (true) {
                boolean open = lifecycle.isOpen();
                if (request.answered) {
                    return request.reply;
                }
                if (!open) {
                    lifecycle.checkOpen();
                }
                if (waiter.spin()) {
                    help(waiter);
                } else if (attending) {
                    attending = false;
                    leave();
                } else {
                    waiter.park();
                }
            }
        } finally {
            if (attending) {
                leave();
            }
        }
    }

    private void help(Waiter waiter) {
        if (lock.tryLock()) {
            try {
                if (advance(0) > 0) {
                    waiter.keepSpinning();
                }
            } finally {
                lock.unlock();
            }
        }
    }

    /** Hands the lane back to the endpoint's thread, unless another caller still spins on it. */
    private void leave() {
        lock.lock();
        try {
            attendants--;
            advance(0);
        } finally {
            lock.unlock();
        }
    }

    /**
     * Moves what can move and returns how much, having arranged for somebody to carry on. In the middle of a payload it
     * waits up to {@code patience} for the peer. The caller holds the lock.
     */
    private long advance(long patience) {
        long moved = 0;
        try {
            long stalledSince = 0;
            while (moved < TURN_BYTES) {
                if (!lifecycle.isOpen()) {
                    return moved;
                }
                // Answers leave before the next read, which costs a system call and most often finds nothing.
                long written = writer.advance();
                boolean flushed = writer.flush();
                long count = written > 0 && !flushed ? written : written + reader.advance();
                moved += count;
                if (count > 0) {
                    stalledSince = 0;
                } else if (attendants > 0) {
                    return moved;
                } else if (patience > 0
                        && moved > 0
                        && (!flushed || reader.isMidway())
                        && (stalledSince == 0 || System.nanoTime() - stalledSince < patience)) {
                    stalledSince = stalledSince == 0 ? System.nanoTime() : stalledSince;
                    Thread.onSpinWait();
                } else {
                    lane.whenReadable(schedule);
                    if (!flushed) {
                        lane.whenWritable(schedule);
                    }
                    return moved;
                }
            }
            if (attendants == 0) {
                schedule();
            }
        } catch (IOException e) {
            lifecycle.end(e);
        } catch (RuntimeException | Error e) {
            lifecycle.close("the connection to " + lifecycle.peer + " failed: " + e, e);
            throw e;
        }
        return moved;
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
