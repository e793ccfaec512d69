package io.chagres.shuffle.internal.peer;

import io.chagres.shuffle.internal.peer.FetchProtocol.Reply;
import io.chagres.shuffle.internal.peer.FetchProtocol.Request;
import io.chagres.transport.Connection;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The one connection to a peer's blocks, which all tasks share. Each request brings the buffer for its reply, and a
 * virtual thread receives the replies in order while any are due. So a task that stops reading holds up no other. Any
 * thread may call.
 */
final class PeerConnection implements AutoCloseable {
    private final Connection connection;

    /** Keeps the requests on the wire in the order of {@link #due}. */
    private final ReentrantLock sending = new ReentrantLock();

    private final Queue<Due> due = new ArrayDeque<>();
    private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();

    private record Due(Request request, MemorySegment buffer, CompletableFuture<Reply> reply) {}

    PeerConnection(Connection connection) {
        this.connection = connection;
    }

    Connection connection() {
        return connection;
    }

    boolean isOpen() {
        return connection.isOpen();
    }

    /** Sends a request. The future is done within the deadlines of those before it, and the buffer is then free. */
    CompletableFuture<Reply> ask(Request request, MemorySegment buffer) {
        Due next = new Due(request, buffer, new CompletableFuture<>());
        sending.lock();
        try {
            synchronized (due) {
                if (due.isEmpty()) {
                    Thread.ofVirtual().name("chagres-shuffle-receive").start(() -> receiveFrom(next));
                }
                due.add(next);
            }
            try {
                connection.send(request.encode());
            } catch (IOException | RuntimeException | Error e) {
                fail(e); // The receiving thread now fails every request.
            }
        } finally {
            sending.unlock();
        }
        return next.reply;
    }

    private void receiveFrom(Due first) {
        for (Due next = first; next != null; ) {
            try {
                next.reply.complete(Reply.receive(connection, next.request, next.buffer));
            } catch (IOException | RuntimeException | Error e) {
                next.reply.completeExceptionally(fail(e));
            }
            synchronized (due) {
                due.remove();
                next = due.peek();
            }
        }
    }

    /** Closes, since a later reply would be taken for the one that is missing. Returns the first cause. */
    private Throwable fail(Throwable cause) {
        Throwable first = failure.compareAndExchange(null, cause);
        connection.close();
        return first == null ? cause : first;
    }

    @Override
    public void close() {
        connection.close();
    }
}
