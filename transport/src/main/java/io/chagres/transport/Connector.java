package io.chagres.transport;

import io.chagres.transport.internal.handshake.Handshake;
import io.chagres.transport.internal.handshake.Negotiation;
import io.chagres.transport.internal.handshake.Provider;
import io.chagres.transport.internal.handshake.Rejection;
import io.chagres.transport.internal.handshake.WarmUp;
import io.chagres.transport.internal.link.LinkKind;
import io.chagres.transport.internal.link.Poller;
import io.chagres.transport.internal.link.Resources;
import io.chagres.transport.internal.link.Settings;
import io.chagres.transport.internal.link.Sockets;
import io.chagres.transport.internal.link.Timeouts;
import io.chagres.transport.internal.shm.ShmProvider;
import io.chagres.transport.internal.tcp.TcpProvider;
import io.chagres.transport.internal.verbs.VerbsProvider;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;

/** Turns sockets, outgoing and incoming, into connections, and owns what those share. Any thread may call. */
final class Connector implements AutoCloseable {
    final ConnectionTable table = new ConnectionTable();

    private final Settings settings;
    private final byte[] secret;
    private final boolean sameUserOnly;
    private final Poller poller;
    private final TcpProvider tcp;
    private final List<Provider> providers = new ArrayList<>();
    private final Negotiation negotiation;

    Connector(Settings settings, byte[] secret, boolean allowUnauthenticated) throws IOException {
        this.settings = settings;
        this.secret = secret;
        sameUserOnly = secret.length == 0 && !allowUnauthenticated;
        try {
            WarmUp.once();
        } catch (IOException e) {
            throw new TransportException("open: " + e.getMessage(), e);
        }
        poller = new Poller();
        tcp = new TcpProvider(poller, settings.budget());
        negotiation = new Negotiation(providers, settings.kind());
        try {
            for (LinkKind kind : settings.kind() == null ? List.of(LinkKind.values()) : List.of(settings.kind())) {
                Provider provider = switch (kind) {
                    case SHM -> ShmProvider.open(settings, poller);
                    case VERBS -> VerbsProvider.open(settings, poller);
                    case TCP -> tcp;
                };
                providers.add(provider);
                if (settings.kind() != null && provider.problem() != null) {
                    throw new KindUnavailableException("open: " + kind + " was asked for, but " + provider.problem());
                }
            }
        } catch (IOException | RuntimeException | Error e) {
            close();
            throw e;
        }
    }

    long pinned(ToLongFunction<Provider> count) {
        return providers.stream().mapToLong(count).sum();
    }

    Connection connect(InetSocketAddress peer) throws IOException {
        long deadline = System.nanoTime() + settings.timeout();
        SocketChannel socket = null;
        Connection connection = null;
        try {
            socket = SocketChannel.open();
            table.begin(socket, false);
            Sockets.configure(socket);
            socket.socket().connect(peer, Sockets.millisUntil(deadline));
            Handshake handshake = handshake(socket, true, deadline);
            handshake.greet();
            connection = establish(negotiation.run(handshake, () -> {}), peer, false);
            return connection;
        } catch (IOException e) {
            throw explain("connect", peer, e);
        } finally {
            if (socket != null) {
                finish(socket, connection != null);
            }
        }
    }

    /** Runs the handshake of an incoming socket, on a thread of the listener's. */
    void greet(SocketChannel socket, Runnable authenticated) throws IOException {
        InetSocketAddress peer = (InetSocketAddress) socket.socket().getRemoteSocketAddress();
        boolean kept = false;
        try {
            table.begin(socket, true);
            Sockets.configure(socket);
            Handshake handshake = handshake(socket, false, System.nanoTime() + settings.timeout());
            Handshake.Greeting greeting = handshake.readGreeting();
            if (greeting.joins()) {
                authenticated.run();
                tcp.join(greeting.token(), socket);
            } else {
                handshake.answer(greeting);
                establish(negotiation.run(handshake, authenticated), peer, true);
            }
            kept = true;
        } catch (IOException e) {
            throw explain("accept", peer, e);
        } finally {
            finish(socket, kept);
        }
    }

    private Handshake handshake(SocketChannel socket, boolean client, long deadline) {
        Handshake handshake = new Handshake(socket, client, secret, deadline);
        if (sameUserOnly) {
            handshake.requireSameUser();
        }
        return handshake;
    }

    private Connection establish(Negotiation.Outcome agreed, InetSocketAddress peer, boolean incoming)
            throws TransportException {
        Connection connection = new Connection(agreed, peer, poller, settings, table::remove);
        if (!table.add(connection, incoming)) {
            connection.close();
            throw new TransportException(
                    ConnectionTable.MAX_UNCLAIMED + " connections are already waiting to be accepted");
        }
        connection.start();
        return connection;
    }

    private void finish(SocketChannel socket, boolean kept) {
        if (!kept) {
            Resources.close(socket);
        }
        table.end(socket);
    }

    /** Adds the operation and the peer to a handshake's failure, keeping its type. */
    private IOException explain(String operation, InetSocketAddress peer, IOException failure) {
        String start = operation + ": no connection with " + Sockets.describe(peer) + ": ";
        if (Thread.currentThread().isInterrupted()) {
            return new InterruptedIOException(start + "interrupted");
        }
        if (table.isClosed()) {
            return new TransportException(start + "the endpoint was closed");
        }
        String message = start + (failure.getMessage() == null ? failure : failure.getMessage());
        return switch (failure) {
            case Rejection.Unauthenticated _ -> new AuthenticationException(message);
            case Rejection.NoKind _ -> new KindUnavailableException(message);
            case SocketTimeoutException _ ->
                new TransportTimeoutException(start + "no answer within " + Timeouts.describe(settings.timeout()));
            default -> new TransportException(message, failure);
        };
    }

    @Override
    public void close() {
        List<Connection> connections = table.close();
        // In two passes, so that the waits for peers that do not answer overlap.
        connections.forEach(Connection::beginClose);
        connections.forEach(Connection::finishClose);
        providers.forEach(Provider::close);
        poller.close();
    }
}
