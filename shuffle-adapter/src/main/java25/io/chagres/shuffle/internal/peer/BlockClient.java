package io.chagres.shuffle.internal.peer;

import static io.chagres.shuffle.internal.peer.FetchProtocol.MOST_BLOCKS;

import io.chagres.shuffle.internal.files.Block;
import io.chagres.shuffle.internal.peer.FetchProtocol.Reply;
import io.chagres.shuffle.internal.peer.FetchProtocol.Request;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;

/**
 * Works through a list of one peer's blocks, with several chunks in flight. The blocks are asked for in batches. Their
 * sizes are only roughly known, so how many chunks a batch has is a guess: a chunk too many comes back empty, and one
 * that overtakes the end of its batch is dropped and asked for again. For one thread.
 */
final class BlockClient {
    private final int shuffleId;
    private final int stageId;
    private final List<Block> blocks;
    private final Queue<Asked> inFlight = new ArrayDeque<>();

    /** The first block that has not come whole, and how much of it has. */
    private int next;

    private long received;

    /** How many of the oldest requests were based on a wrong guess. */
    private int stale;

    /** The peer answered that it cannot read a block. The connection is fine. */
    static final class UnreadableException extends IOException {
        private static final long serialVersionUID = 1L;

        UnreadableException(String message) {
            super(message);
        }
    }

    private record Asked(int first, int ahead, MemorySegment buffer, CompletableFuture<Reply> reply) {}

    /** It starts {@code skip} bytes into the first block. */
    BlockClient(int shuffleId, int stageId, List<Block> blocks, long skip) {
        this.received = skip;
        this.shuffleId = shuffleId;
        this.stageId = stageId;
        this.blocks = blocks;
    }

    boolean isDone() {
        return next == blocks.size();
    }

    int inFlight() {
        return inFlight.size();
    }

    /** Whether there seems to be a chunk that has not been asked for. */
    boolean canAsk() {
        return firstToAskFor() < blocks.size();
    }

    /** The first block of the first batch whose requests do not cover it. */
    private int firstToAskFor() {
        int first = next;
        for (; first < blocks.size(); first = endOfBatch(first)) {
            long asked = askedOf(first);
            long bytes = first == next ? -received : 0;
            for (int i = first; i < endOfBatch(first) && asked > 0; i++) {
                bytes += Long.BYTES + blocks.get(i).approximateSize();
            }
            if (asked == 0 || asked * FetchProtocol.CHUNK < bytes) {
                break;
            }
        }
        return first;
    }

    private int endOfBatch(int block) {
        return Math.min(blocks.size(), (block / MOST_BLOCKS + 1) * MOST_BLOCKS);
    }

    private int askedOf(int block) {
        return (int) inFlight.stream()
                .skip(stale)
                .filter(asked -> asked.first / MOST_BLOCKS == block / MOST_BLOCKS)
                .count();
    }

    /** Asks for a further chunk, to come into a buffer that this keeps until {@link #take} or {@link #abandon}. */
    CompletableFuture<?> ask(PeerConnection connection, MemorySegment buffer) {
        int first = firstToAskFor();
        int ahead = askedOf(first);
        Request request = new Request(
                shuffleId, stageId, first == next ? received : 0, ahead, blocks.subList(first, endOfBatch(first)));
        CompletableFuture<Reply> reply = connection.ask(request, buffer);
        inFlight.add(new Asked(first, ahead, buffer, reply));
        return reply;
    }

    /** Whether {@link #take} would return without waiting. */
    boolean hasReply() {
        Asked oldest = inFlight.peek();
        return oldest != null && oldest.reply.isDone();
    }

    /** The oldest request's chunk, which has no pieces if the guess was wrong. If it throws, it has not moved on. */
    Chunk take() throws IOException {
        Asked asked = inFlight.element();
        Reply reply = await(asked.reply);
        boolean fits = asked.first + reply.block() == next && reply.skip() == received;
        if (fits && reply.failure() != null) {
            throw new UnreadableException(reply.failure());
        }
        if (asked.ahead == 0 && (reply.block() != 0 || (reply.pieces().isEmpty() && reply.failure() == null))) {
            throw FetchProtocol.malformed();
        }
        if (!fits && stale == 0 && asked.ahead == 0 && asked.first == next) {
            throw FetchProtocol.malformed(); // It was no guess, and asking again would never end.
        }
        inFlight.remove();
        if (!fits) {
            stale = stale > 0 ? stale - 1 : inFlight.size();
            return new Chunk(asked.buffer, List.of());
        }
        stale = Math.max(stale - 1, 0);
        for (Chunk.Piece piece : reply.pieces()) {
            next += piece.last() ? 1 : 0;
            received = piece.last() ? 0 : received + piece.length();
        }
        return new Chunk(asked.buffer, reply.pieces());
    }

    private static Reply await(CompletableFuture<Reply> reply) throws IOException {
        try {
            return reply.join();
        } catch (CompletionException e) {
            throw Peers.rethrow(e.getCause());
        }
    }

    /** Waits for the requests in flight, drops their chunks, and hands back their buffers. */
    void abandon(Consumer<MemorySegment> buffers) {
        for (Asked asked; (asked = inFlight.poll()) != null; ) {
            asked.reply.handle((_, _) -> true).join();
            buffers.accept(asked.buffer);
        }
        stale = 0;
    }
}
