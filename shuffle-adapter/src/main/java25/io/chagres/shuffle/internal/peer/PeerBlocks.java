package io.chagres.shuffle.internal.peer;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.chagres.shuffle.internal.files.Block;
import io.chagres.shuffle.internal.format.LendingInput;
import io.chagres.shuffle.internal.read.BlockSource;
import io.chagres.shuffle.internal.read.ReadTask;
import io.chagres.shuffle.internal.read.SparkBlocks;
import io.chagres.shuffle.internal.report.Counter;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import org.apache.spark.storage.BlockManagerId;
import org.jspecify.annotations.Nullable;

/**
 * One peer's blocks over our transport. If that stops, the blocks that are left go to Spark's fetcher, and a block that
 * was half read goes on from the same byte. For one thread at a time, but for {@link #cancel}.
 */
final class PeerBlocks implements BlockSource {
    private final ReadTask task;
    private final Peers peers;
    private final BlockManagerId location;
    private final long knownSince;
    private final SparkBlocks fallback;
    private List<Block> blocks;
    private volatile @Nullable Prefetcher prefetcher;
    private volatile boolean cancelled;
    private @Nullable SparkBlocks resumed;
    private @Nullable Chunk chunk;
    private int piece;
    private int inPiece;

    /** The first block that has not been read to its end, and how much of it has. */
    private int next;

    private long position;
    private boolean stopped;
    private long waitNanos;

    PeerBlocks(
            ReadTask task,
            Peers peers,
            BlockManagerId location,
            long knownSince,
            List<Block> blocks,
            SparkBlocks fallback) {
        this.knownSince = knownSince;
        this.task = task;
        this.peers = peers;
        this.location = location;
        this.blocks = blocks;
        this.fallback = fallback;
    }

    /** The chunk that is being read, and those ahead of it. */
    long mostBufferBytes() {
        long bytes = blocks.stream().mapToLong(Block::approximateSize).sum();
        long chunks = Math.max(bytes / FetchProtocol.CHUNK, blocks.size() / FetchProtocol.MOST_BLOCKS) + 1;
        return Math.min(chunks, Prefetcher.CHUNKS_AHEAD + 1) * Buffers.SIZE;
    }

    /** Fetches from where the reader is, unless it does already. */
    void start() {
        if (prefetcher == null && !stopped && next < blocks.size()) {
            Prefetcher started =
                    new Prefetcher(task, peers, location, knownSince, blocks.subList(next, blocks.size()), position);
            prefetcher = started;
            if (cancelled) {
                started.close();
            }
            started.start();
        }
    }

    /** Drops all chunks. */
    void pause() {
        Prefetcher running = prefetcher;
        prefetcher = null;
        if (running != null) {
            running.close();
        }
        dropChunk();
    }

    @Override
    public @Nullable Open next() throws IOException {
        if (next == blocks.size()) {
            return null;
        }
        if (currentChunk() == null) {
            fallback.add(location, blocks.subList(next, blocks.size()));
            next = blocks.size();
            return null;
        }
        return new Open(location, List.of(blocks.get(next)), new Bytes(blocks.get(next)), true);
    }

    /** The chunk that has the next piece, or null if the transport has stopped. */
    private @Nullable Chunk currentChunk() throws IOException {
        if (chunk == null && !stopped) {
            long began = System.nanoTime();
            chunk = Objects.requireNonNull(prefetcher).take();
            stopped = chunk == null;
            long waited = System.nanoTime() - began;
            task.counters().add(Counter.FETCH_WAIT_NANOS, waited);
            waitNanos += waited;
            task.metrics().incFetchWaitTime(waitNanos / 1_000_000);
            waitNanos %= 1_000_000;
        }
        return chunk;
    }

    private void dropChunk() {
        if (chunk != null) {
            peers.buffers().give(chunk.buffer());
        }
        chunk = null;
        piece = 0;
        inPiece = 0;
    }

    @Override
    public void cancel() {
        cancelled = true;
        Prefetcher running = prefetcher;
        if (running != null) {
            running.close();
        }
    }

    /** Spark keeps the reader's memory consumer, and so this object, until the task ends. */
    @Override
    public void close() throws IOException {
        pause();
        blocks = List.of();
        next = 0;
        if (resumed != null) {
            resumed.close();
        }
    }

    private final class Bytes extends LendingInput {
        private final Block block;
        private boolean ended;
        private @Nullable InputStream rest;

        Bytes(Block block) {
            this.block = block;
        }

        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
            if (ended) {
                return -1;
            }
            Chunk from = currentChunk();
            if (from == null) {
                return rest().read(into, offset, length);
            }
            Chunk.Piece source = from.pieces().get(piece);
            int count = Math.min(length, source.length() - inPiece);
            MemorySegment.copy(from.buffer(), JAVA_BYTE, (long) source.offset() + inPiece, into, offset, count);
            giveBack(count);
            return count;
        }

        @Override
        public @Nullable ByteBuffer borrow() throws IOException {
            Chunk from = ended ? null : currentChunk();
            if (from == null) {
                return null;
            }
            Chunk.Piece source = from.pieces().get(piece);
            return from.buffer()
                    .asSlice((long) source.offset() + inPiece, source.length() - inPiece)
                    .asByteBuffer();
        }

        @Override
        public boolean endsWithBorrowed() {
            return Objects.requireNonNull(chunk).pieces().get(piece).last();
        }

        @Override
        public void giveBack(int count) {
            Chunk from = Objects.requireNonNull(chunk);
            Chunk.Piece source = from.pieces().get(piece);
            position += count;
            inPiece += count;
            if (inPiece == source.length()) {
                inPiece = 0;
                if (++piece == from.pieces().size()) {
                    dropChunk();
                }
                if (source.last()) {
                    end();
                }
            }
        }

        private void end() {
            task.metrics().incRemoteBlocksFetched(1);
            task.metrics().incRemoteBytesRead(position);
            ended = true;
            position = 0;
            next++;
        }

        private InputStream rest() throws IOException {
            if (rest == null) {
                next++;
                resumed = new SparkBlocks(task);
                rest = resumed.fetchAgain(location, List.of(block));
                rest.skipNBytes(position);
            }
            return rest;
        }
    }
}
