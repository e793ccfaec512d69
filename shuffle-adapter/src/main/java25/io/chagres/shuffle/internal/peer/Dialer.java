package io.chagres.shuffle.internal.peer;

import io.chagres.transport.TransportTimeoutException;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.function.LongSupplier;
import org.apache.spark.storage.BlockManagerId;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one connection for each peer, whichever side made it, and remembers the peers that failed. A firewall that drops our port shows only
 * as a timeout, and mostly drops it for many peers. So once a few have been silent, nobody waits for a new connection:
 * the blocks take Spark's fetcher, and the connection is made in the background for later tasks. Any thread may call.
 */
final class Dialer {
    private static final int FEW = 3;
    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofSeconds(10);
    private static final Duration PAUSE_AFTER_SILENCE = Duration.ofMinutes(1);

    /** A silent peer that nobody has wanted for this long says nothing about the others. */
    private static final Duration FORGET_AFTER = Duration.ofMinutes(10);

    private final LongSupplier clock;
    private final Map<BlockManagerId, Peer> peers = new HashMap<>();
    private int silent;

    /** The connections that other executors made, by their ids. */
    private final Map<String, Incoming> incoming = new HashMap<>();

    private record Incoming(PeerConnection connection, boolean preferred) {}

    /** Makes a connection, on a thread of its own. */
    interface Dial {
        PeerConnection connect() throws IOException;
    }

    /** Guarded by the dialer's monitor. */
    private static final class Peer {
        @Nullable
        PeerConnection connection;

        /** The last failure, until a connection is made. */
        @Nullable
        Throwable failure;

        long failedAt;
        boolean dialling;

        boolean isSilent() {
            return failure instanceof TransportTimeoutException;
        }
    }

    /** Takes a clock in nanoseconds. */
    Dialer(LongSupplier clock) {
        this.clock = clock;
    }

    /** The peer's connection, which is made with {@code dial} if there is none and the peer is not being left alone. */
    synchronized PeerConnection connection(BlockManagerId location, Dial dial)
            throws IOException, InterruptedException {
        PeerConnection open = open(location);
        if (open != null) {
            return open;
        }
        Peer peer = peers.get(location);
        if (peer == null || (!peer.dialling && mayTryAgain(peer))) {
            sweep();
            peer = peers.computeIfAbsent(location, _ -> new Peer());
            start(peer, dial);
        }
        while (peer.dialling && !peer.isSilent() && silent < FEW) {
            wait();
            open = open(location);
            if (open != null) {
                return open;
            }
        }
        if (peer.connection != null) {
            return peer.connection;
        }
        if (peer.failure != null) {
            throw Peers.rethrow(peer.failure);
        }
        throw new IOException("other executors did not answer on Chagres's port, so it is tried in the background");
    }

    /**
     * Takes a connection that another executor has made. If two dial each other at once, they both use the {@code preferred}
     * connection, and the other closes for want of use.
     */
    synchronized void adopt(String executorId, PeerConnection connection, boolean preferred) {
        incoming.values().removeIf(old -> !old.connection.isOpen());
        incoming.put(executorId, new Incoming(connection, preferred));
        peers.forEach((location, peer) -> {
            if (location.executorId().equals(executorId)) {
                note(peer, null);
            }
        });
    }

    private @Nullable PeerConnection open(BlockManagerId location) {
        Peer peer = peers.get(location);
        PeerConnection own =
                peer != null && peer.connection != null && peer.connection.isOpen() ? peer.connection : null;
        Incoming theirs = incoming.get(location.executorId());
        return theirs != null && theirs.connection.isOpen() && (own == null || theirs.preferred)
                ? theirs.connection
                : own;
    }

    private boolean mayTryAgain(Peer peer) {
        return peer.failure == null || isOlder(peer, peer.isSilent() ? PAUSE_AFTER_SILENCE : PAUSE_AFTER_FAILURE);
    }

    private boolean isOlder(Peer peer, Duration age) {
        return clock.getAsLong() - peer.failedAt >= age.toNanos();
    }

    /** Frees the connections that have ended, and forgets old failures. */
    private void sweep() {
        for (Iterator<Peer> all = peers.values().iterator(); all.hasNext(); ) {
            Peer peer = all.next();
            if (peer.connection != null && !peer.connection.isOpen()) {
                Thread.ofVirtual().name("chagres-shuffle-close").start(peer.connection::close);
                peer.connection = null;
            }
            if (!peer.dialling && peer.connection == null && (peer.failure == null || isOlder(peer, FORGET_AFTER))) {
                note(peer, null);
                all.remove();
            }
        }
    }

    private void start(Peer peer, Dial dial) {
        Thread.ofVirtual().name("chagres-shuffle-connect").start(() -> {
            try {
                finish(peer, dial.connect(), null);
            } catch (IOException | RuntimeException | Error e) {
                finish(peer, null, e);
            }
        });
        peer.dialling = true;
    }

    private synchronized void finish(Peer peer, @Nullable PeerConnection connection, @Nullable Throwable failure) {
        peer.dialling = false;
        peer.connection = connection;
        note(peer, failure);
    }

    /** Notes that a peer's connection has failed for good, so that the peer is left alone for a while. */
    synchronized void failed(BlockManagerId location, Exception cause) {
        Peer peer = peers.computeIfAbsent(location, _ -> new Peer());
        if (peer.failure == null && !peer.dialling && (peer.connection == null || !peer.connection.isOpen())) {
            peer.connection = null; // A connection that fails closes itself.
            note(peer, cause);
        }
    }

    private void note(Peer peer, @Nullable Throwable failure) {
        silent -= peer.isSilent() ? 1 : 0;
        peer.failure = failure;
        peer.failedAt = clock.getAsLong();
        silent += peer.isSilent() ? 1 : 0;
        notifyAll();
    }
}
