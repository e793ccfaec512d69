package io.chagres.shuffle.internal.peer;

import io.chagres.memory.BudgetExceededException;
import io.chagres.shuffle.internal.peer.FetchProtocol.Reply;
import io.chagres.shuffle.internal.peer.FetchProtocol.Request;
import io.chagres.transport.Connection;
import io.chagres.transport.TransportTimeoutException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The one connection with another executor, which all tasks on both sides share. Each request brings the buffer for its
 * reply, and a virtual thread takes whatever arrives at once. So a task that stops reading holds up no other. Any thread
 * may call.
 */
final class PeerConnection implements AutoCloseable {
    /** The most requests that a peer may have unanswered. This side keeps to half of that. */
    static final int MOST_WAITING = 1024;

    /** An executor that finds its idle connection closed makes a new one. */
    private static final Duration IDLE = Duration.ofMinutes(10);

    private static final Logger LOG = LoggerFactory.getLogger(PeerConnection.class);

    private final Connection connection;
    private final Server server;
    private final long timeoutNanos;

    /** Keeps the messages of a reply together, and the requests on the wire in the order of {@link #due}. */
    private final ReentrantLock sending = new ReentrantLock(true);

    private final Semaphore inFlight = new Semaphore(MOST_WAITING / 2, true);

    // Guarded by this object's monitor.
    private final Queue<Due> due = new ArrayDeque<>();
    private final Queue<Request> waiting = new ArrayDeque<>();
    private long awaitedSince;
    private @Nullable Throwable failure;
    private boolean ended;

    /** This executor's side of what the peer starts. */
    interface Server {
        /** Notes which executor has made the connection. */
        void introduced(String executorId, PeerConnection connection);

        /** Starts to answer, with one call of {@link PeerConnection#sendReply}, and does not wait. */
        CompletableFuture<?> reply(Request request, PeerConnection connection);
    }

    private record Due(Request request, MemorySegment buffer, CompletableFuture<Reply> reply) {}

    private PeerConnection(Connection connection, Server server, Duration timeout) {
        this.connection = connection;
        this.server = server;
        this.timeoutNanos = timeout.toNanos();
    }

    /** Starts to receive. {@code timeout} is how long the peer may take to begin each reply. */
    static PeerConnection start(Connection connection, Server server, Duration timeout) {
        PeerConnection started = new PeerConnection(connection, server, timeout);
        Thread.ofVirtual().name("chagres-shuffle-receive").start(started::receiveAll);
        return started;
    }

    Connection connection() {
        return connection;
    }

    boolean isOpen() {
        return connection.isOpen();
    }

    /** Tells the peer who has connected, so that it can fetch over this connection too. */
    void introduce(String executorId) {
        sending.lock();
        try {
            sendOrFail(FetchProtocol.hello(executorId));
        } finally {
            sending.unlock();
        }
    }

    /**
     * Sends a request, once few enough are in flight. The future is done within the deadlines of those before it, and the buffer
     * is then free.
     */
    CompletableFuture<Reply> ask(Request request, MemorySegment buffer) {
        MemorySegment message = request.encode();
        Due next = new Due(request, buffer, new CompletableFuture<>());
        inFlight.acquireUninterruptibly();
        var _ = next.reply.whenComplete((_, _) -> inFlight.release());
        sending.lock();
        try {
            synchronized (this) {
                if (ended) {
                    next.reply.completeExceptionally(Objects.requireNonNull(failure));
                    return next.reply;
                }
                awaitedSince = due.isEmpty() ? System.nanoTime() : awaitedSince;
                due.add(next);
            }
            sendOrFail(message);
        } finally {
            sending.unlock();
        }
        return next.reply;
    }

    private void sendOrFail(MemorySegment message) {
        try {
            connection.send(message);
        } catch (IOException | RuntimeException | Error e) {
            fail(e); // The receiving thread now fails every request.
        }
    }

    void sendReply(ChunkWriter chunk) throws IOException {
        sending.lock();
        try {

            chunk.send();
        } finally {
            sending.unlock();
        }
    }

    private void receiveAll() {
        try {
            MemorySegment buffer = MemorySegment.ofArray(new byte[FetchProtocol.LARGEST_REQUEST]);
            while (true) {
                MemorySegment message = buffer.asSlice(0, receive(buffer));
                switch (FetchProtocol.type(message)) {
                    case FetchProtocol.HELLO -> server.introduced(FetchProtocol.executorId(message), this);
                    case FetchProtocol.REQUEST -> enqueue(Request.decode(message));
                    case FetchProtocol.BLOCKS, FetchProtocol.FAILED, FetchProtocol.LONG_REPLY -> receiveReply(message);
                    default -> throw FetchProtocol.malformed();
                }
            }
        } catch (IOException | RuntimeException | Error e) {
            LOG.debug("Done with {}", connection.peer(), e);
            failAll(fail(e));
        }
    }

    /** Waits for the next message, until a reply is late or the connection has been idle for long. */
    private long receive(MemorySegment buffer) throws IOException {
        long began = System.nanoTime();
        while (true) {
            try {
                return connection.receive(buffer, Duration.ofNanos(patience()));
            } catch (TransportTimeoutException e) {
                if (!connection.isOpen()) {
                    throw e;
                }
                if (patience() == 0) {
                    throw new TransportTimeoutException("timed out after " + timeoutNanos / 1_000_000
                            + " ms waiting for blocks from " + connection.peer());
                }
                if (System.nanoTime() - began > IDLE.toNanos() && isIdle()) {
                    throw new IOException("the connection was closed after " + IDLE + " without use", e);
                }
            }
        }
    }

    private synchronized long patience() {
        return due.isEmpty() ? timeoutNanos : Math.max(0, timeoutNanos - (System.nanoTime() - awaitedSince));
    }

    private synchronized boolean isIdle() {
        return due.isEmpty() && waiting.isEmpty();
    }

    private void receiveReply(MemorySegment first) throws IOException {
        Due oldest;
        synchronized (this) {
            oldest = due.peek();
        }
        if (oldest == null) {
            throw FetchProtocol.malformed();
        }
        long size = first.byteSize();
        if (FetchProtocol.type(first) == FetchProtocol.LONG_REPLY) {
            size = connection.receive(oldest.buffer);
        } else {
            oldest.buffer.copyFrom(first);
        }
        Reply reply = Reply.receive(connection, oldest.request, oldest.buffer, (int) size);
        synchronized (this) {
            due.remove();
            awaitedSince = System.nanoTime();
        }
        oldest.reply.complete(reply);
    }

    private void enqueue(Request request) throws IOException {
        synchronized (this) {
            if (waiting.size() == MOST_WAITING) {
                throw new IOException("it has more than " + MOST_WAITING + " requests in flight");
            }
            waiting.add(request);
            if (waiting.size() > 1) {
                return;
            }
        }
        serve(request);
    }

    private void serve(Request request) {
        var _ = server.reply(request, this).thenRun(this::serveNext).exceptionally(this::stopServing);
    }

    private void serveNext() {
        Request next;
        synchronized (this) {
            waiting.remove();
            next = waiting.peek();
        }
        if (next != null) {
            serve(next);
        }
    }

    /** The peer sees its connection close, and it is the one that reports and recovers. */
    private @Nullable Void stopServing(Throwable wrapped) {
        switch (wrapped.getCause()) {
            case IOException _,
                    InterruptedException _,
                    IllegalStateException _,
                    RejectedExecutionException _,
                    BudgetExceededException _ -> LOG.debug("Done serving {}", connection.peer(), wrapped);
            case null, default -> LOG.warn("Cannot serve {}", connection.peer(), wrapped);
        }
        connection.close();
        return null;
    }

    /** Closes, since a later reply would be taken for the one that is missing. Returns the first cause. */
    private Throwable fail(Throwable cause) {
        Throwable first;
        synchronized (this) {
            first = Objects.requireNonNullElse(failure, cause);
            failure = first;
        }
        connection.close();
        return first;
    }

    private void failAll(Throwable cause) {
        List<Due> unanswered;
        synchronized (this) {
            ended = true;
            unanswered = List.copyOf(due);
            due.clear();
        }
        unanswered.forEach(request -> request.reply.completeExceptionally(cause));
    }

    @Override
    public void close() {
        connection.close();
    }
}
