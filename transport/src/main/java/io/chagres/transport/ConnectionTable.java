package io.chagres.transport;

import io.chagres.transport.internal.link.Resources;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** An endpoint's handshakes and connections, so that closing it leaves none behind. Any thread may call. */
final class ConnectionTable {
    /** The most connections that may wait for {@link Endpoint#accept}. */
    static final int MAX_UNCLAIMED = 4096;

    private final ReentrantLock lock = new ReentrantLock();
    private final Condition arrived = lock.newCondition();
    private final Condition handshakeEnded = lock.newCondition();
    private final Map<SocketChannel, Runnable> handshakes = new HashMap<>();
    private final Set<Connection> connections = new HashSet<>();
    private final Queue<Connection> unclaimed = new ArrayDeque<>();
    private volatile boolean closed;

    boolean isClosed() {
        return closed;
    }

    /** Notes a handshake on this thread. Closing interrupts the thread only if it is {@code ours}. */
    void begin(SocketChannel socket, boolean ours) throws IOException {
        lock.lock();
        try {
            if (closed) {
                throw new ClosedChannelException();
            }
            handshakes.put(socket, ours ? Thread.currentThread()::interrupt : () -> {});
        } finally {
            lock.unlock();
        }
    }

    void end(SocketChannel socket) {
        lock.lock();
        try {
            handshakes.remove(socket);
            handshakeEnded.signalAll();
        } finally {
            lock.unlock();
        }
    }

    /** Adds the connection of a handshake that has not yet ended; false if too many are unclaimed. */
    boolean add(Connection connection, boolean incoming) {
        lock.lock();
        try {
            if (incoming) {
                if (unclaimed.size() == MAX_UNCLAIMED) {
                    return false;
                }
                unclaimed.add(connection);
                arrived.signal();
            }
            return connections.add(connection);
        } finally {
            lock.unlock();
        }
    }

    void remove(Connection connection) {
        lock.lock();
        try {
            connections.remove(connection);
        } finally {
            lock.unlock();
        }
    }

    /** The next incoming connection, or null at the timeout or once closed. */
    @Nullable
    Connection claim(long timeout) throws InterruptedException {
        lock.lockInterruptibly();
        try {
            long left = timeout;
            while (unclaimed.isEmpty() && !closed && left > 0) {
                left = arrived.awaitNanos(left);
            }
            return closed ? null : unclaimed.poll();
        } finally {
            lock.unlock();
        }
    }

    /** Stops the handshakes, waits for them to let go of what they hold, and returns the connections. */
    List<Connection> close() {
        Map<SocketChannel, Runnable> underWay;
        lock.lock();
        try {
            closed = true;
            arrived.signalAll();
            underWay = new HashMap<>(handshakes);
        } finally {
            lock.unlock();
        }
        underWay.forEach((socket, stop) -> {
            Resources.close(socket);
            stop.run();
        });
        lock.lock();
        try {
            while (!handshakes.isEmpty()) {
                handshakeEnded.awaitUninterruptibly();
            }
            unclaimed.clear();
            return new ArrayList<>(connections);
        } finally {
            lock.unlock();
        }
    }
}
