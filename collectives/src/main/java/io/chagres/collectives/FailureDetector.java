package io.chagres.collectives;

import io.chagres.transport.Connection;
import io.chagres.transport.TransportException;
import io.chagres.transport.TransportTimeoutException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Spreads the news that a rank has gone, so that a collective which can never finish fails even while the ranks that it
 * waits for are busy with something else. Neighbours keep an otherwise silent connection for this. Any thread may call.
 *
 * <p>No rank finishes a collective before all have begun it. So a rank that hears of a departure knows that the collectives
 * which it has not begun are lost. It refuses them, and tells its neighbours how many it has begun; a neighbour that is in
 * a later one fails. Earlier ones go on, since the rank that has gone may have done its part. Whether it closed its group
 * or was killed makes no difference.
 */
final class FailureDetector {
    private static final int NOBODY = -1;
    private static final int NOTICE_BYTES = Integer.BYTES + Long.BYTES;

    private final Mesh mesh;
    private final List<Connection> neighbours = new ArrayList<>();
    private long begun;

    /** The first rank that was heard to have gone. */
    private int gone = NOBODY;

    FailureDetector(Mesh mesh) {
        this.mesh = mesh;
    }

    /** Counts a collective, unless a rank has gone. */
    synchronized void beginCollective() throws RankFailedException {
        if (gone != NOBODY) {
            throw mesh.departed(gone);
        }
        begun++;
    }

    void watch(int peer, Connection connection) throws IOException {
        boolean late;
        synchronized (this) {
            neighbours.add(connection);
            late = gone != NOBODY;
        }
        if (late) {
            tell(List.of(connection));
        }
        mesh.inBackground("chagres-group-watch", () -> listen(peer, connection));
    }

    private void listen(int peer, Connection connection) throws IOException {
        ByteBuffer notice = ByteBuffer.allocate(NOTICE_BYTES);
        while (true) {
            try {
                long length = connection.receive(MemorySegment.ofBuffer(notice), Deadline.FOR_EVER);
                int rank = notice.getInt(0);
                if (length != NOTICE_BYTES || rank < 0 || rank >= mesh.size) {
                    throw new TransportException("it sent a garbled notice");
                }
                hear(rank, notice.getLong(Integer.BYTES));
            } catch (TransportTimeoutException e) {
                // A group may outlive any timeout.
            } catch (TransportException e) {
                hear(peer, Long.MAX_VALUE);
                connection.close();
                return;
            }
        }
    }

    /** {@code possible} is the number of collectives that can still finish, as far as the teller knows. */
    private void hear(int rank, long possible) throws IOException {
        if (mesh.failure() != null) {
            return; // This side has closed the connection.
        }
        List<Connection> untold;
        boolean lost;
        int first;
        synchronized (this) {
            untold = gone == NOBODY ? List.copyOf(neighbours) : List.of();
            gone = gone == NOBODY ? rank : gone;
            first = gone;
            lost = begun > possible || begun == 0; // Before the first, this rank is still joining.
        }
        tell(untold);
        if (lost) {
            mesh.abort(mesh.departed(first));
        }
    }

    private void tell(List<Connection> connections) throws IOException {
        ByteBuffer notice = ByteBuffer.allocate(NOTICE_BYTES);
        synchronized (this) {
            notice.putInt(0, gone).putLong(Integer.BYTES, begun);
        }
        for (Connection connection : connections) {
            try {
                connection.send(MemorySegment.ofBuffer(notice));
            } catch (TransportException e) {
                // That neighbour has gone too.
            }
        }
    }
}
