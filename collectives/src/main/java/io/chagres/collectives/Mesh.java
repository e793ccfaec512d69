package io.chagres.collectives;

import io.chagres.transport.Connection;
import io.chagres.transport.Endpoint;
import io.chagres.transport.Kind;
import io.chagres.transport.TransportException;
import io.chagres.transport.TransportTimeoutException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Messages by rank. A connection is made when it is first needed. One thread at a time calls, but any may {@link #fail}
 * or {@link #abort} it.
 */
final class Mesh {
    final int rank;
    final int size;
    final Duration timeout;

    /** The call that errors name. */
    String operation = "join";

    private final Endpoint endpoint;
    private final List<InetSocketAddress> addresses;
    private final FailureDetector failures;
    private final Links links;

    /** The calling thread's own copy of what the links hold. */
    private final @Nullable Connection[] connections;

    private volatile @Nullable Throwable failure;
    private volatile boolean aborted;

    /** The work of a background thread. */
    interface Task {
        void run() throws IOException, InterruptedException;
    }

    Mesh(Endpoint endpoint, int rank, List<InetSocketAddress> addresses, Duration timeout) {
        this.endpoint = endpoint;
        this.rank = rank;
        this.size = addresses.size();
        this.addresses = addresses;
        this.timeout = timeout;
        connections = new Connection[size];
        failures = new FailureDetector(this);
        links = new Links(this, endpoint, addresses, failures);
    }

    /**
     * Connects to the ranks that every collective talks to. If all are known to be {@code listening}, one that refuses has
     * gone. Otherwise it may not have started: a lower rank is tried again, and a higher one is left to call.
     */
    void connectNeighbours(boolean listening) throws IOException {
        try {
            links.start();
            connectEach(listening);
        } catch (IOException | RuntimeException | Error e) {
            fail(e);
            throw e;
        }
    }

    private void connectEach(boolean listening) throws IOException {
        Deadline deadline = Deadline.after(listening ? Duration.ZERO : timeout);
        for (int peer : neighbours()) {
            try {
                connections[peer] = peer < rank || listening ? links.dial(peer, deadline) : links.await(peer, deadline);
                if (peer < rank && size > 2) { // One of two ranks only ever waits for the other.
                    links.dialWatch(peer);
                }
            } catch (TransportException e) {
                throw blame(peer, e);
            }
            if (connections[peer] == null) {
                String why = name(peer) + " did not answer in time while rank " + rank + " waited for it to connect";
                throw new RankFailedException(peer, why, null);
            }
        }
    }

    /** The partners of {@link Agreement}'s recursive doubling, lowest first. */
    private List<Integer> neighbours() {
        int core = Integer.highestOneBit(size);
        List<Integer> peers = new ArrayList<>();
        for (int bit = rank < core ? 1 : core; bit <= core; bit <<= 1) {
            if ((rank ^ bit) < size) {
                peers.add(rank ^ bit);
            }
        }
        peers.sort(null);
        return peers;
    }

    /** Whether any connection so far is over verbs. */
    boolean usesVerbs() {
        return Arrays.stream(connections).anyMatch(connection -> connection != null && connection.kind() == Kind.VERBS);
    }

    /** From now on, only ranks that know this number may connect. */
    void identify(long group) {
        links.identify(group);
    }

    /** Every collective starts here, and fails at once if a rank is known to have gone. */
    void beginCollective() throws RankFailedException {
        failures.beginCollective();
    }

    /** Starts a virtual thread whose failure ends the group. */
    void inBackground(String name, Task task) {
        Thread.ofVirtual().name(name).inheritInheritableThreadLocals(false).start(() -> {
            try {
                task.run();
            } catch (IOException | InterruptedException | RuntimeException | Error e) {
                abort(e);
            }
        });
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
        Connection target = connection(to);
        Connection source = connection(from);
        long received;
        try {
            received = target.exchange(data, offset, length, source, buffer, at, expected);
        } catch (TransportException e) {
            throw blame(e.whileSending() ? to : from, e);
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
        try {
            Connection made = links.dial(peer, Deadline.after(Duration.ZERO));
            connections[peer] = made;
            return made;
        } catch (TransportException e) {
            throw blame(peer, e);
        }
    }

    private String name(int peer) {
        return operation + ": rank " + peer + " (" + Names.address(addresses.get(peer)) + ")";
    }

    private TransportException blame(int peer, TransportException cause) throws TransportException {
        checkNotAborted();
        if (failure != null) {
            return new TransportException(operation + ": the group was closed on rank " + rank, cause);
        }
        String how = cause instanceof TransportTimeoutException ? " did not answer in time" : " failed or left";
        return new RankFailedException(
                peer, name(peer) + how + " while rank " + rank + " waited for it: " + cause.getMessage(), cause);
    }

    RankFailedException departed(int peer) {
        return new RankFailedException(peer, name(peer) + " failed or left, so rank " + rank + " cannot finish", null);
    }

    /** Throws on the calling thread what a background thread ended the group with. */
    void checkNotAborted() throws TransportException {
        Throwable why = failure;
        if (why == null || !aborted) {
            return;
        }
        if (why instanceof RankFailedException gone) {
            throw departed(gone.rank());
        }
        if (why instanceof Links.MisnumberedException) {
            throw new IllegalStateException(why.getMessage());
        }
        throw new TransportException(operation + ": a background thread of rank " + rank + " failed with " + why, why);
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

    /** Like {@link #fail}, for a background thread: the call that is under way reports the cause. */
    synchronized void abort(Throwable why) {
        if (failure == null) {
            aborted = true;
            fail(why);
        }
    }

    /** Closes every connection, so that the ranks which wait for this one fail at once and in turn tell theirs. */
    synchronized void fail(Throwable why) {
        if (failure == null) {
            failure = why;
            links.stop();
            endpoint.close();
        }
    }
}
