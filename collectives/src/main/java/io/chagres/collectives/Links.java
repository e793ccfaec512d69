package io.chagres.collectives;

import io.chagres.memory.internal.Log;
import io.chagres.transport.Connection;
import io.chagres.transport.Endpoint;
import io.chagres.transport.TransportException;
import io.chagres.transport.TransportTimeoutException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.System.Logger.Level;
import java.lang.foreign.MemorySegment;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Makes a rank's connections. Whichever of two ranks needs the other first dials it, and the other answers in the
 * background. So nobody waits to be called by a rank that has gone: its port refuses, or the connection ends. If both
 * dial at once, the higher rank's connection is kept.
 *
 * <p>A dial returns only once the other side has stored the connection. So what a rank sends just before it leaves is
 * always found. One thread at a time dials.
 */
final class Links {
    private static final int NOBODY = -1;
    private static final Duration FIRST_PAUSE = Duration.ofMillis(5);
    private static final Duration LONGEST_PAUSE = Duration.ofMillis(250);

    private final Mesh mesh;
    private final Endpoint endpoint;
    private final List<InetSocketAddress> addresses;
    private final FailureDetector failures;
    private final @Nullable Connection[] connections;
    private int dialling = NOBODY;
    private boolean stopped;

    /** Tells this group from another that has one of its ports before or after it. It is 0 until all have met. */
    private volatile long group;

    /** The processes were given different lists of addresses, or the same rank. */
    static final class MisnumberedException extends Exception {
        private static final long serialVersionUID = 1;

        MisnumberedException(String message) {
            super(message);
        }
    }

    Links(Mesh mesh, Endpoint endpoint, List<InetSocketAddress> addresses, FailureDetector failures) {
        this.mesh = mesh;
        this.endpoint = endpoint;
        this.addresses = addresses;
        this.failures = failures;
        connections = new Connection[addresses.size()];
    }

    void start() {
        mesh.inBackground("chagres-group-accept", this::acceptAll);
    }

    void identify(long id) {
        group = id;
    }

    /** The connection to a rank. Until the deadline, one that does not listen yet is tried again. */
    Connection dial(int peer, Deadline patience) throws IOException {
        for (Duration pause = FIRST_PAUSE; ; pause = pause.multipliedBy(pause.compareTo(LONGEST_PAUSE) < 0 ? 2 : 1)) {
            try {
                return dialOnce(peer);
            } catch (TransportException e) {
                boolean again = e.getCause() instanceof ConnectException
                        && !patience.left().isZero();
                // A rank that has gone may have called first, and left its last messages.
                Connection found = await(peer, Deadline.after(again ? pause : Duration.ZERO));
                if (found != null) {
                    return found;
                }
                if (!again) {
                    throw e;
                }
            }
        }
    }

    private Connection dialOnce(int peer) throws IOException {
        synchronized (this) {
            Connection known = connections[peer];
            if (known != null) {
                return known;
            }
            dialling = peer;
        }
        Connection made = null;
        try {
            made = call(peer, Hello.Purpose.DATA);
            return made;
        } finally {
            synchronized (this) {
                if (made != null) {
                    connections[peer] = made;
                }
                dialling = NOBODY;
                notifyAll();
            }
        }
    }

    /** Opens a second connection to a rank, on which the two tell each other who has gone. */
    void dialWatch(int peer) throws IOException {
        failures.watch(peer, call(peer, Hello.Purpose.WATCH));
    }

    private Connection call(int peer, Hello.Purpose purpose) throws IOException {
        Connection connection = endpoint.connect(addresses.get(peer));
        try {
            new Hello(purpose, group, mesh.rank, peer, mesh.size, null).sayOn(connection);
            ByteBuffer reply = ByteBuffer.allocate(Reply.LONGEST_REASON);
            reply.limit((int) connection.receive(MemorySegment.ofBuffer(reply)));
            byte code = reply.hasRemaining() ? reply.get() : Reply.REFUSED;
            if (code == Reply.ACCEPTED) {
                return connection;
            }
            String reason = Reply.reason(reply);
            // Our rank is not at that port, any more than if nobody listened there.
            throw new TransportException(reason, code == Reply.OTHER_GROUP ? new ConnectException(reason) : null);
        } catch (IOException | RuntimeException | Error e) {
            connection.close();
            throw e;
        }
    }

    /** The connection to a rank, or null if it has not called by the deadline. */
    synchronized @Nullable Connection await(int peer, Deadline deadline) throws IOException {
        try {
            while (connections[peer] == null && !deadline.left().isZero()) {
                if (stopped) {
                    throw new TransportException("the endpoint was closed");
                }
                TimeUnit.NANOSECONDS.timedWait(this, deadline.left().toNanos());
            }
            return connections[peer];
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException(mesh.operation + ": interrupted while waiting for rank " + peer);
        }
    }

    /** Ends an {@link #await}. Any thread may call. */
    synchronized void stop() {
        stopped = true;
        notifyAll();
    }

    private void acceptAll() throws IOException {
        while (true) {
            try {
                Connection connection = endpoint.accept(Deadline.FOR_EVER);
                mesh.inBackground("chagres-group-answer", () -> answer(connection));
            } catch (TransportTimeoutException e) {
                // A group may outlive any timeout.
            } catch (TransportException closed) {
                stop();
                return;
            }
        }
    }

    private void answer(Connection connection) throws IOException, InterruptedException {
        Hello hello;
        try {
            hello = Hello.readFrom(connection, mesh.timeout);
        } catch (TransportException e) {
            Level level = connection.isOpen() ? Level.WARNING : Level.DEBUG;
            Log.COLLECTIVES.log(level, "dropped " + Names.address(connection.peer()) + ": " + e.getMessage(), null);
            connection.close();
            return;
        }
        int caller = hello.rank();
        if (hello.group() != group) {
            refuse(connection, Reply.OTHER_GROUP, "another group has its port");
        } else if (hello.purpose() == Hello.Purpose.REGISTER) {
            refuse(connection, Reply.REFUSED, "it joins by a list of addresses, or has all its ranks already");
        } else if (hello.size() != mesh.size || hello.callee() != mesh.rank || caller == mesh.rank) {
            String why = "rank " + mesh.rank + " of " + mesh.size + " was called as rank " + hello.callee() + " by "
                    + Names.address(connection.peer()) + ", which is rank " + caller + " of " + hello.size()
                    + ". Give every process the same addresses and a rank of its own.";
            refuse(connection, Reply.REFUSED, why);
            mesh.abort(new MisnumberedException("join: " + why));
        } else if (hello.purpose() == Hello.Purpose.WATCH) {
            reply(connection, Reply.ACCEPTED, "");
            failures.watch(caller, connection);
        } else if (!adopt(caller, connection)) {
            refuse(connection, Reply.CONNECTED, "another process has connected to it as rank " + caller);
        }
    }

    /** The reply is sent under the lock, so that no message of a call can overtake it. */
    private synchronized boolean adopt(int caller, Connection connection) throws IOException, InterruptedException {
        while (dialling == caller && caller < mesh.rank) {
            wait(); // The lower rank answers our own dial without waiting, and that has a deadline.
        }
        if (connections[caller] != null) {
            return false;
        }
        connections[caller] = connection;
        notifyAll();
        reply(connection, Reply.ACCEPTED, "");
        return true;
    }

    private static void refuse(Connection connection, byte code, String reason) throws IOException {
        try (connection) {
            reply(connection, code, reason);
        }
    }

    private static void reply(Connection connection, byte code, String reason) throws IOException {
        try {
            connection.send(Reply.of(code, reason));
        } catch (TransportException e) {
            // The caller has gone. Whoever uses the connection finds that out.
        }
    }
}
