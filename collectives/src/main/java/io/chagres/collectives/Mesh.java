package io.chagres.collectives;

import io.chagres.transport.Connection;
import io.chagres.transport.Endpoint;
import io.chagres.transport.TransportException;
import io.chagres.transport.TransportTimeoutException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Messages by rank. A connection is made when it is first needed, by the higher rank of the two, who does not wait for
 * the lower. One thread at a time calls, but any may {@link #fail} it.
 */
final class Mesh {
    final int rank;
    final int size;

    /** The call that errors name. */
    String operation = "join";

    private final Endpoint endpoint;
    private final List<InetSocketAddress> addresses;
    private final Duration timeout;
    private final @Nullable Connection[] connections;
    private volatile @Nullable Throwable failure;

    Mesh(Endpoint endpoint, int rank, List<InetSocketAddress> addresses, Duration timeout) {
        this.endpoint = endpoint;
        this.rank = rank;
        this.size = addresses.size();
        this.addresses = addresses;
        this.timeout = timeout;
        connections = new Connection[size];
    }

    /** Dials the lower of the ranks that every call talks to, waiting for them to start. */
    void dialNeighbours() throws IOException {
        Deadline deadline = Deadline.after(timeout);
        for (int bit = 1; bit <= rank; bit <<= 1) {
            if ((rank & bit) != 0 && (rank < Integer.highestOneBit(size) || 2 * bit > rank)) {
                dial(rank ^ bit, deadline);
            }
        }
    }

    void send(int to, MemorySegment data, long offset, long length) throws IOException {
        Connection connection = connection(to);
        try {
            connection.send(data, offset, length);
        } catch (TransportException e) {
            throw blame(to, e);
        }
    }

    void receive(int from, MemorySegment buffer, long offset, long length) throws IOException {
        expect(from, receiveUpTo(from, buffer, offset, length), length);
    }

    long receiveAny(int from, MemorySegment buffer) throws IOException {
        return receiveUpTo(from, buffer, 0, buffer.byteSize());
    }

    private long receiveUpTo(int from, MemorySegment buffer, long offset, long capacity) throws IOException {
        Connection connection = connection(from);
        try {
            return connection.receive(buffer, offset, capacity);
        } catch (TransportException e) {
            throw blame(from, e);
        }
    }

    void exchange(
            int to,
            MemorySegment data,
            long offset,
            long length,
            int from,
            MemorySegment buffer,
            long at,
            long expected)
            throws IOException {
        connection(Math.min(to, from)); // Whoever has to dial does so before waiting to be dialled.
        Connection target = connection(to);
        Connection source = connection(from);
        long received;
        try {
            received = target.exchange(data, offset, length, source, buffer, at, expected);
        } catch (TransportException e) {
            throw blame(String.valueOf(e.getMessage()).startsWith("send") ? to : from, e);
        }
        expect(from, received, expected);
    }

    long exchangeAny(int peer, MemorySegment data, long length, MemorySegment buffer) throws IOException {
        Connection connection = connection(peer);
        try {
            return connection.exchange(data, 0, length, connection, buffer, 0, buffer.byteSize());
        } catch (TransportException e) {
            throw blame(peer, e);
        }
    }

    private void expect(int from, long received, long expected) throws RankFailedException {
        if (received != expected) {
            throw wrongLength(from, received, expected);
        }
    }

    private Connection connection(int peer) throws IOException {
        Connection known = connections[peer];
        if (known != null) {
            return known;
        }
        return peer < rank ? dial(peer, Deadline.after(Duration.ZERO)) : awaitCall(peer);
    }

    private Connection dial(int peer, Deadline patience) throws IOException {
        try {
            Connection connection = new Hello(rank, size, null).sayTo(endpoint, addresses.get(peer), patience);
            connections[peer] = connection;
            return connection;
        } catch (TransportException e) {
            throw blame(peer, e);
        }
    }

    private Connection awaitCall(int peer) throws IOException {
        Deadline deadline = Deadline.after(timeout);
        while (true) {
            Hello.Heard heard;
            try {
                heard = Hello.next(endpoint, deadline);
            } catch (TransportException e) {
                throw blame(peer, e);
            }
            int caller = heard.hello().rank();
            if (heard.hello().size() != size || caller <= rank || connections[caller] != null) {
                throw new IllegalStateException(operation + ": rank " + rank + " of " + size + " was called by "
                        + Names.address(heard.connection().peer()) + " as rank " + caller + " of "
                        + heard.hello().size() + ". Give every process the same addresses and a rank of its own.");
            }
            connections[caller] = heard.connection();
            if (caller == peer) {
                return heard.connection();
            }
        }
    }

    private String name(int peer) {
        return operation + ": rank " + peer + " (" + Names.address(addresses.get(peer)) + ")";
    }

    private TransportException blame(int peer, TransportException cause) {
        if (failure != null) {
            return new TransportException(operation + ": the group was closed on rank " + rank, cause);
        }
        String how = cause instanceof TransportTimeoutException ? " did not answer in time" : " failed or left";
        return new RankFailedException(
                peer, name(peer) + how + " while rank " + rank + " waited for it: " + cause.getMessage(), cause);
    }

    RankFailedException wrongLength(int peer, long received, long expected) {
        return new RankFailedException(
                peer, name(peer) + " sent " + received + " bytes where rank " + rank + " expected " + expected, null);
    }

    /** Why the group has ended, or null. */
    @Nullable
    Throwable failure() {
        return failure;
    }

    /** Closes every connection, so that the ranks which wait for this one fail at once and in turn tell theirs. */
    synchronized void fail(Throwable why) {
        if (failure == null) {
            failure = why;
            endpoint.close();
        }
    }
}
