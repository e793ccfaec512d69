package io.chagres.shuffle.internal.peer;

import io.chagres.memory.BudgetExceededException;
import io.chagres.shuffle.internal.files.Block;
import io.chagres.shuffle.internal.read.ReadTask;
import io.chagres.shuffle.internal.report.Counter;
import io.chagres.transport.Kind;
import io.chagres.transport.TransportTimeoutException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.storage.BlockManagerId;
import org.jspecify.annotations.Nullable;

/**
 * Fetches one peer's blocks on a virtual thread, a few chunks ahead of the reducer. One thread takes the chunks; any
 * thread may close.
 */
final class Prefetcher implements AutoCloseable {
    /** Those in flight and those that wait for the reducer. */
    static final int CHUNKS_AHEAD = 2;

    private static final long CANCELLATION_CHECK_MILLIS = 200;

    private final ReadTask task;
    private final Peers peers;
    private final Buffers buffers;
    private final BlockManagerId location;
    private final long knownSince;
    private final ArrayDeque<Chunk> ready = new ArrayDeque<>();

    /** Used by the fetching thread alone. */
    private final BlockClient client;

    private boolean mayReconnect = true;

    private boolean started;
    private boolean ended;
    private boolean closed;
    private @Nullable Throwable fatal;

    /** {@code knownSince} is when the reader had its map statuses. */
    Prefetcher(ReadTask task, Peers peers, BlockManagerId location, long knownSince, List<Block> blocks, long skip) {
        this.task = task;
        this.peers = peers;
        this.buffers = peers.buffers();
        this.location = location;
        this.knownSince = knownSince;
        this.client = new BlockClient(task.shuffleId(), task.context().stageId(), blocks, skip);
    }

    synchronized void start() {
        if (!started && !closed) {
            started = true;
            Thread.ofVirtual().name("chagres-shuffle-fetch").start(this::run);
        }
    }

    private void run() {
        Throwable unexpected = null;
        try {
            fetchAll();
        } catch (BlockClient.UnreadableException e) {
            // The peer is well. Spark's fetcher will meet the same block and report it as lost.
            Route.fallback("an executor cannot read one of its blocks").noteIn(task.counters());
        } catch (IOException | BudgetExceededException e) {
            peers.failed(task, location, e).noteIn(task.counters());
        } catch (Throwable e) {
            unexpected = e;
        } finally {
            end(unexpected);
        }
    }

    /** A connection that has been idle may have been closed or broken, so it gets one replacement. */
    private void fetchAll() throws IOException, InterruptedException {
        while (true) {
            PeerConnection connection = peers.connection(task, location, knownSince);
            peers.route(connection.connection()).noteIn(task.counters());
            try {
                fetchOver(connection);
                return;
            } catch (BlockClient.UnreadableException | TransportTimeoutException e) {
                throw e;
            } catch (IOException | IllegalStateException e) {
                connection.close();
                if (!mayReconnect) {
                    throw e;
                }
                mayReconnect = false;
            } finally {
                client.abandon(buffers::give);
            }
        }
    }

    private void fetchOver(PeerConnection connection) throws IOException, InterruptedException {
        while (!client.isDone() && awaitWork()) {
            if (!client.hasReply()) {
                ask(connection);
                continue;
            }
            Chunk chunk = client.take();
            long bytes = chunk.pieces().stream().mapToLong(Chunk.Piece::length).sum();
            mayReconnect |= bytes > 0;
            task.fetched(counter(connection.connection().kind()), location, bytes);
            if (bytes == 0 || !deliver(chunk)) {
                buffers.give(chunk.buffer());
            }
        }
    }

    private void ask(PeerConnection connection) {
        MemorySegment buffer = buffers.take();
        CompletableFuture<?> reply;
        try {
            reply = client.ask(connection, buffer);
        } catch (RuntimeException | Error e) {
            buffers.give(buffer);
            throw e;
        }
        var _ = reply.whenComplete((_, _) -> wake());
    }

    private static Counter counter(Kind kind) {
        return switch (kind) {
            case SHM -> Counter.SHM_BYTES;
            case VERBS -> Counter.VERBS_BYTES;
            case TCP -> Counter.TCP_BYTES;
        };
    }

    /** Waits until there is a reply to take or a chunk to ask for. Returns false once closed. */
    private synchronized boolean awaitWork() throws InterruptedException {
        while (!closed && !client.hasReply() && !(ready.size() + client.inFlight() < CHUNKS_AHEAD && client.canAsk())) {
            wait();
        }
        return !closed;
    }

    private synchronized void wake() {
        notifyAll();
    }

    private synchronized boolean deliver(Chunk chunk) {
        if (!closed) {
            ready.addLast(chunk);
            notifyAll();
        }
        return !closed;
    }

    private synchronized void end(@Nullable Throwable unexpected) {
        ended = true;
        fatal = unexpected;
        notifyAll();
    }

    /** The next chunk, whose buffer the caller must give back; null if the peer gives no more. */
    synchronized @Nullable Chunk take() throws IOException {
        start();
        while (ready.isEmpty() && !ended && !closed) {
            task.context().killTaskIfInterrupted();
            try {
                wait(CANCELLATION_CHECK_MILLIS);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException("interrupted while waiting for executor " + location.executorId());
            }
        }
        if (closed) {
            throw new InterruptedIOException("the task has ended");
        }
        if (ready.isEmpty() && fatal != null) {
            throw new IllegalStateException(fatal.getMessage(), fatal);
        }
        notifyAll();
        return ready.pollFirst();
    }

    /** Does not wait: the requests in flight end by themselves within their deadlines, and the connection stays usable. */
    @Override
    public synchronized void close() {
        closed = true;
        while (!ready.isEmpty()) {
            buffers.give(ready.removeFirst().buffer());
        }
        notifyAll();
    }
}
