package io.chagres.transport.internal.handshake;

import io.chagres.memory.internal.Log;
import io.chagres.transport.internal.link.Resources;
import io.chagres.transport.internal.link.Sockets;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Accepts sockets, and gives each a virtual thread for its handshake so that none waits for another. Only closing stops
 * it: after any failure it pauses and goes on.
 */
public final class Listener implements AutoCloseable {
    /** The most sockets that may be waiting to prove themselves. One more pushes out the oldest. */
    public static final int MAX_STRANGERS = 1024;

    /** While descriptors are short, a socket has this long to prove itself. */
    private static final long SHORT_PATIENCE_NANOS = 1_000_000_000;

    private static final long RETRY_NANOS = 100_000_000;
    private static final long WARNING_INTERVAL_NANOS = 10_000_000_000L;

    /** Takes a socket over, and runs {@code authenticated} once its peer is no longer a stranger. */
    public interface Greeter {
        void greet(SocketChannel socket, Runnable authenticated) throws IOException;
    }

    public final InetSocketAddress address;

    private final ServerSocketChannel server;
    private final Greeter greeter;
    private final Thread acceptor;

    /** With the time at which each was accepted. */
    private final SequencedMap<SocketChannel, Long> strangers = new LinkedHashMap<>();

    private final AtomicLong nextWarning = new AtomicLong(System.nanoTime());

    public Listener(InetSocketAddress wanted, Greeter greeter) throws IOException {
        this.greeter = greeter;
        server = ServerSocketChannel.open();
        try {
            server.setOption(StandardSocketOptions.SO_REUSEADDR, true).bind(wanted, MAX_STRANGERS);
            address = new InetSocketAddress(wanted.getAddress(), server.socket().getLocalPort());
        } catch (IOException | RuntimeException e) {
            Resources.close(server);
            throw e;
        }
        acceptor = thread("chagres-listener").unstarted(this::acceptAll);
    }

    private static Thread.Builder thread(String name) {
        return Thread.ofVirtual().name(name).inheritInheritableThreadLocals(false);
    }

    public void start() {
        acceptor.start();
    }

    private void acceptAll() {
        while (server.isOpen()) {
            try {
                acceptOne();
            } catch (RuntimeException | Error e) {
                warn("the listener met an unexpected failure, and goes on", e);
                LockSupport.parkNanos(RETRY_NANOS);
            }
        }
    }

    private void acceptOne() {
        SocketChannel socket;
        try {
            socket = server.accept();
        } catch (IOException e) {
            if (server.isOpen()) {
                // Most likely there are no file descriptors just now.
                dropStrangers(0, SHORT_PATIENCE_NANOS);
                warn("cannot accept on " + Sockets.describe(address) + " just now: " + e.getMessage(), null);
                LockSupport.parkNanos(RETRY_NANOS);
            }
            return;
        }
        try {
            synchronized (strangers) {
                strangers.put(socket, System.nanoTime());
            }
            dropStrangers(MAX_STRANGERS, 0);
            thread("chagres-handshake").start(() -> greet(socket));
        } catch (RuntimeException | Error e) {
            forget(socket);
            Resources.close(socket);
            throw e;
        }
    }

    /** Closes the oldest until only {@code kept} are left, or the rest are younger than {@code age}. */
    private void dropStrangers(int kept, long age) {
        List<SocketChannel> dropped = new ArrayList<>();
        synchronized (strangers) {
            while (strangers.size() > kept
                    && System.nanoTime() - strangers.firstEntry().getValue() >= age) {
                dropped.add(strangers.pollFirstEntry().getKey());
            }
        }
        for (SocketChannel socket : dropped) {
            Resources.close(socket);
        }
    }

    private void forget(SocketChannel socket) {
        synchronized (strangers) {
            strangers.remove(socket);
        }
    }

    private void greet(SocketChannel socket) {
        try {
            greeter.greet(socket, () -> forget(socket));
        } catch (IOException e) {
            if (server.isOpen()) {
                warn(String.valueOf(e.getMessage()), null);
            }
        } catch (RuntimeException | Error e) {
            Resources.close(socket);
            Log.TRANSPORT.log(Level.ERROR, "a handshake met an unexpected failure", e);
        } finally {
            forget(socket);
        }
    }

    /** Strangers must not be able to fill the log. */
    private void warn(String message, @Nullable Throwable thrown) {
        long now = System.nanoTime();
        long due = nextWarning.get();
        boolean loud = now - due >= 0 && nextWarning.compareAndSet(due, now + WARNING_INTERVAL_NANOS);
        Log.TRANSPORT.log(loud ? Level.WARNING : Level.DEBUG, message, thrown);
    }

    /** Frees the port. Handshakes that are under way are the greeter's to stop. */
    @Override
    public void close() {
        Resources.close(server);
        Resources.join(acceptor);
    }
}
