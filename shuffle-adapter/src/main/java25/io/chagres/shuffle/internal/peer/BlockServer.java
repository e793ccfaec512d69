package io.chagres.shuffle.internal.peer;

import io.chagres.memory.BudgetExceededException;
import io.chagres.shuffle.internal.files.MapFiles;
import io.chagres.shuffle.internal.peer.FetchProtocol.Request;
import io.chagres.transport.Connection;
import io.chagres.transport.Endpoint;
import io.chagres.transport.TransportTimeoutException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves this executor's blocks, on one virtual thread for each connection, until the endpoint closes. */
final class BlockServer {
    private static final Logger LOG = LoggerFactory.getLogger(BlockServer.class);

    /** A reducer that finds its idle connection closed makes a new one. */
    private static final Duration IDLE = Duration.ofMinutes(10);

    private final Endpoint endpoint;
    private final MapFiles files;
    private final Buffers buffers;
    private final ReplyLimit replies = new ReplyLimit();

    /** A virtual thread that waits for a disk keeps its carrier from all others. The limit on replies bounds these. */
    private final ExecutorService readers = Executors.newCachedThreadPool(Thread.ofPlatform()
            .name("chagres-shuffle-read")
            .daemon()
            .inheritInheritableThreadLocals(false)
            .factory());

    BlockServer(Endpoint endpoint, MapFiles files, Buffers buffers) {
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
                Connection connection = endpoint.accept(IDLE);
                // Spark's own handler would end the executor. The reducer sees its connection close, and recovers.
                Thread.ofVirtual()
                        .name("chagres-shuffle-serve")
                        .uncaughtExceptionHandler((_, cause) -> LOG.warn("Cannot serve {}", connection.peer(), cause))
                        .start(() -> serve(connection));
            } catch (TransportTimeoutException e) {
                LOG.trace("No executor has connected for {}", IDLE);
            } catch (IOException | IllegalStateException e) {
                readers.shutdown();
                return e;
            }
        }
    }

    private void serve(Connection connection) {
        MemorySegment message = MemorySegment.ofArray(new byte[FetchProtocol.LARGEST_REQUEST]);
        try (connection) {
            while (true) {
                reply(connection, Request.decode(message.asSlice(0, connection.receive(message, IDLE))));
            }
        } catch (IOException
                | InterruptedException
                | IllegalStateException
                | RejectedExecutionException
                | BudgetExceededException e) {
            // The reducer sees the same failure, and it is the one that reports and recovers.
            LOG.debug("Done serving {}", connection.peer(), e);
        }
    }

    private void reply(Connection connection, Request request) throws IOException, InterruptedException {
        try (ReplyLimit.Permit _ = replies.acquire()) {
            MemorySegment buffer = buffers.take();
            try (ChunkWriter chunk = new ChunkWriter(files, request, buffer, connection)) {
                // A platform thread would spin while it waits for the peer, so it sends only if that reads files.
                CompletableFuture.runAsync(() -> read(chunk), readers).join();
                if (!chunk.sendsFiles()) {
                    chunk.send();
                }
            } catch (CompletionException e) {
                throw Peers.rethrow(e.getCause());
            } finally {
                buffers.give(buffer);
            }
        }
    }

    private static void read(ChunkWriter chunk) {
        try {
            chunk.fill();
            if (chunk.sendsFiles()) {
                chunk.send();
            }
        } catch (IOException e) {
            throw new CompletionException(e);
        }
    }
}
