package io.chagres.transport;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.LinkedHashSet;
import java.util.SequencedSet;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** Accepts sockets, and gives each a virtual thread for its handshake so that none waits for another. */
final class Listener implements AutoCloseable {
    /** The most sockets that may be waiting to prove themselves. One more pushes out the oldest. */
    static final int MAX_STRANGERS = 1024;

    private static final long RETRY_NANOS = 100_000_000;
    private static final long WARNING_INTERVAL_NANOS = 10_000_000_000L;

    /** Takes a socket over, and runs {@code authenticated} once its peer is no longer a stranger. */
    interface Greeter {
        void greet(SocketChannel socket, Runnable authenticated) throws IOException;
    }

    final InetSocketAddress address;

    private final ServerSocketChannel server;
    private final Greeter greeter;
    private final Thread acceptor;
    private final SequencedSet<SocketChannel> strangers = new LinkedHashSet<>();
    private final AtomicLong nextWarning = new AtomicLong(System.nanoTime());

    Listener(InetSocketAddress wanted, Greeter greeter) throws IOException {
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

    void start() {
        acceptor.start();
    }

    private void acceptAll() {
        while (server.isOpen()) {
            try {
                SocketChannel socket = server.accept();
                admit(socket);
                thread("chagres-handshake").start(() -> greet(socket));
            } catch (IOException | OutOfMemoryError e) {
                if (server.isOpen()) {
                    // Most likely there are no file descriptors just now.
                    warn("cannot accept on " + Sockets.describe(address) + ": " + e.getMessage());
                    LockSupport.parkNanos(RETRY_NANOS);
                }
            }
        }
    }

    private void admit(SocketChannel socket) {
        SocketChannel oldest;
        synchronized (strangers) {
            strangers.add(socket);
            oldest = strangers.size() > MAX_STRANGERS ? strangers.removeFirst() : null;
        }
        if (oldest != null) {
            Resources.close(oldest);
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
                warn(String.valueOf(e.getMessage()));
            }
        } catch (RuntimeException e) {
            Log.log(Level.ERROR, "a handshake met an unexpected failure", e);
        } finally {
            forget(socket);
        }
    }

    /** Strangers must not be able to fill the log. */
    private void warn(String message) {
        long now = System.nanoTime();
        long due = nextWarning.get();
        boolean loud = now - due >= 0 && nextWarning.compareAndSet(due, now + WARNING_INTERVAL_NANOS);
        Log.log(loud ? Level.WARNING : Level.DEBUG, message, null);
    }

    /** Frees the port. Handshakes that are under way are the greeter's to stop. */
    @Override
    public void close() {
        Resources.close(server);
        Resources.join(acceptor);
    }
}
