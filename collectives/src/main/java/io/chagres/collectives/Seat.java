package io.chagres.collectives;

import io.chagres.memory.Budget;
import io.chagres.transport.Endpoint;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A rank that listens but has not yet joined, so that a launcher can pass on a port that the system chose. It joins once.
 * Closing it after that does nothing: the group owns the port.
 */
public final class Seat implements AutoCloseable {
    private final Endpoint endpoint;
    private final Budget budget;
    private final Duration timeout;
    private final AtomicBoolean taken = new AtomicBoolean();
    private volatile boolean joined;

    private interface Meeting {
        List<InetSocketAddress> addresses() throws IOException;
    }

    Seat(Endpoint endpoint, Budget budget, Duration timeout) {
        this.endpoint = endpoint;
        this.budget = budget;
        this.timeout = timeout;
    }

    public InetSocketAddress address() {
        return endpoint.address();
    }

    /** Joins the ranks at these addresses, this one's included, and returns when all have joined. */
    public Group join(int rank, List<InetSocketAddress> addresses) throws IOException {
        checkRank(rank, addresses.size());
        return join(rank, false, () -> List.copyOf(addresses));
    }

    /** Joins through rank 0, which listens at {@code master}, and returns when all have joined. */
    public Group join(int rank, int size, InetSocketAddress master) throws IOException {
        checkRank(rank, size);
        if (rank > 0 && address().getAddress().isAnyLocalAddress()) {
            throw new IllegalStateException("join: rank " + rank + " listens on every interface, so it has no address"
                    + " to give the others. Listen on one that they can reach.");
        }
        return join(
                rank,
                true,
                () -> rank == 0
                        ? Rendezvous.keep(endpoint, size, timeout)
                        : Rendezvous.ask(endpoint, rank, size, master, timeout));
    }

    static void checkRank(int rank, int size) {
        if (size < 1 || size > Hello.MOST_RANKS) {
            throw new IllegalArgumentException(
                    "join: a group has from 1 to " + Hello.MOST_RANKS + " ranks, not " + size);
        }
        if (rank < 0 || rank >= size) {
            throw new IllegalArgumentException("join: rank " + rank + " is not from 0 to " + (size - 1));
        }
    }

    /** {@code listening} says whether the meeting proves that every rank listens. */
    private Group join(int rank, boolean listening, Meeting meeting) throws IOException {
        if (!taken.compareAndSet(false, true)) {
            throw new IllegalStateException("join: this seat has been used or closed. Listen again.");
        }
        Workspace space = null;
        try {
            space = new Workspace(budget, Workspace.CHUNK);
            Mesh mesh = new Mesh(endpoint, rank, meeting.addresses(), timeout);
            mesh.connectNeighbours(listening);
            Group group = new Group(mesh, space, budget).meet();
            joined = true;
            return group;
        } finally {
            if (!joined) {
                endpoint.close();
                if (space != null) {
                    space.close();
                }
            }
        }
    }

    /** Frees the port, and fails a join that is under way. */
    @Override
    public void close() {
        taken.set(true);
        if (!joined) {
            endpoint.close();
        }
    }
}
