package io.chagres.shuffle.internal.peer;

import io.chagres.shuffle.internal.files.MapFiles;
import io.chagres.shuffle.internal.peer.FetchProtocol.Request;
import io.chagres.transport.Connection;
import io.chagres.transport.Endpoint;
import io.chagres.transport.TransportTimeoutException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves this executor's blocks on every connection, whichever side made it, until the endpoint closes. */
final class BlockServer implements PeerConnection.Server {
    private static final Logger LOG = LoggerFactory.getLogger(BlockServer.class);

    private static final Duration IDLE = Duration.ofMinutes(10);

    private static final Executor WAITERS =
            step -> Thread.ofVirtual().name("chagres-shuffle-serve").start(step);

    private final Endpoint endpoint;
    private final MapFiles files;
    private final Buffers buffers;
    private final Duration timeout;
    private final BiConsumer<String, PeerConnection> introductions;
    private final ReplyLimit replies = new ReplyLimit();

    /** A virtual thread that waits for a disk keeps its carrier from all others. The limit on replies bounds these. */
    private final ExecutorService readers = Executors.newCachedThreadPool(Thread.ofPlatform()
            .name("chagres-shuffle-read")
            .daemon()
            .inheritInheritableThreadLocals(false)
            .factory());

    /** {@code introductions} is told of each executor that has connected, by its id. */
    BlockServer(
            Endpoint endpoint,
            MapFiles files,
            Buffers buffers,
            Duration timeout,
            BiConsumer<String, PeerConnection> introductions) {
        this.timeout = timeout;
        this.introductions = introductions;
        this.endpoint = endpoint;
        this.files = files;
        this.buffers = buffers;
    }

    /** {@code stopped} is told why it accepts no more, also when the endpoint was closed. */
    void start(Consumer<Throwable> stopped) {
        Thread.ofVirtual()
                .name("chagres-shuffle-accept")
                .uncaughtExceptionHandler((_, cause) -> stopped.accept(cause))
                .start(() -> stopped.accept(acceptAll()));
    }

    private Exception acceptAll() {
        while (true) {
            try {
                PeerConnection _ = serve(endpoint.accept(IDLE));
            } catch (TransportTimeoutException e) {
                LOG.trace("No executor has connected for {}", IDLE);
            } catch (IOException | IllegalStateException e) {
                readers.shutdown();
                return e;
            }
        }
    }

    /** Serves the peer on a connection, and returns it for this side's own requests. */
    PeerConnection serve(Connection connection) {
        return PeerConnection.start(connection, this, timeout);
    }

    @Override
    public void introduced(String executorId, PeerConnection connection) {
        introductions.accept(executorId, connection);
    }

    /** Each change of thread costs as much as copying a chunk, so a reply makes as few as it can. */
    @Override
    public CompletableFuture<?> reply(Request request, PeerConnection peer) {
        Answer answer = new Answer(request, peer);
        ReplyLimit.Permit permit = replies.tryAcquire();
        if (permit != null) {
            answer.start(permit);
        } else {
            answer.on(WAITERS, () -> answer.start(replies.acquire()));
        }
        return answer.done;
    }

    private interface Step {
        void run() throws IOException, InterruptedException;
    }

    /** One reply, on one thread after another. */
    private final class Answer {
        final CompletableFuture<Boolean> done = new CompletableFuture<>();
        private final Request request;
        private final PeerConnection peer;
        private ReplyLimit.@Nullable Permit permit;
        private @Nullable MemorySegment buffer;
        private @Nullable ChunkWriter chunk;

        Answer(Request request, PeerConnection peer) {
            this.request = request;
            this.peer = peer;
        }

        void start(ReplyLimit.Permit place) {
            permit = place;
            on(readers, this::read);
        }

        private void read() throws IOException {
            buffer = buffers.take();
            ChunkWriter filled = new ChunkWriter(files, request, buffer, peer.connection());
            chunk = filled;
            filled.fill();
            // A platform thread would spin while it waits for the peer, so it sends only if that reads files.
            if (filled.sendsFiles()) {
                send(filled);
            } else {
                on(WAITERS, () -> send(filled));
            }
        }

        private void send(ChunkWriter filled) throws IOException {
            peer.sendReply(filled);
            release();
            done.complete(true);
        }

        void on(Executor thread, Step step) {
            try {
                thread.execute(() -> {
                    try {
                        step.run();
                    } catch (IOException | InterruptedException | RuntimeException | Error e) {
                        fail(e);
                    }
                });
            } catch (RuntimeException | Error e) {
                fail(e);
            }
        }

        private void fail(Throwable cause) {
            try {
                release();
            } catch (IOException | RuntimeException | Error e) {
                cause.addSuppressed(e);
            }
            done.completeExceptionally(cause);
        }

        private void release() throws IOException {
            try (ReplyLimit.Permit _ = permit;
                    ChunkWriter _ = chunk) {
                if (buffer != null) {
                    buffers.give(buffer);
                }
            } finally {
                permit = null;
                buffer = null;
                chunk = null;
            }
        }
    }
}
