package io.chagres.shuffle.internal.read;

import io.chagres.shuffle.internal.files.Block;
import io.chagres.shuffle.internal.files.MapFiles;
import io.chagres.shuffle.internal.format.BlockInput;
import io.chagres.shuffle.internal.format.DamagedDataException;
import io.chagres.shuffle.internal.format.Encoding;
import io.chagres.shuffle.internal.format.Sections;
import io.chagres.shuffle.internal.format.StoredBlocks;
import io.chagres.shuffle.internal.report.Topic;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.FallbackStorage;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The verified payload of all of one reader's blocks, section by section: from files first, while the first remote blocks
 * are on their way, then from our transport, then from Spark's fetcher. A block that crossed the network and is damaged
 * is fetched once more. One that is missing or still damaged becomes a fetch failure for its map.
 *
 * <p>One thread reads. That need not be the thread that ends the task and closes this, as in a pipe; the lock keeps a
 * buffer from going to another task while it is being read.
 */
final class Blocks implements Sections, Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Blocks.class);

    private final ReadTask task;
    private final Deque<BlockSource> sources = new ConcurrentLinkedDeque<>();
    private @Nullable BlockInput in;
    private BlockSource.@Nullable Open current;
    private @Nullable SparkBlocks secondCopy;

    Blocks(ReadTask task) {
        this.task = task;
        this.in = new BlockInput(task.shuffle().resources().blocks());
    }

    synchronized void start(Map<BlockManagerId, List<Block>> byLocation) throws IOException {
        SparkBlocks fetcher = new SparkBlocks(task);
        Map<BlockManagerId, List<Block>> remote = new LinkedHashMap<>();
        for (Map.Entry<BlockManagerId, List<Block>> blocks : byLocation.entrySet()) {
            BlockManagerId location = blocks.getKey();
            MapFiles files = task.host().at(location);
            String whyFetcher = files == null ? whyFetcher(location) : null;
            if (files != null) {
                noteFiles(location);
                sources.add(new FileBlocks(task, location, files, blocks.getValue()));
            } else if (whyFetcher != null) {
                String route = "Spark's fetcher (" + whyFetcher + ")";
                task.counters().note(Topic.READ, route);
                task.lastRoute().accept(route);
                fetcher.add(location, blocks.getValue());
            } else {
                remote.put(location, blocks.getValue());
            }
        }
        if (remote.isEmpty()) {
            fetcher.start();
        } else {
            sources.add(task.peers().fetch(task, remote, fetcher));
        }
        sources.add(fetcher);
    }

    private void noteFiles(BlockManagerId location) {
        task.counters().note(Topic.READ, "straight from files on the same host");
        if (!task.host().isThisExecutor(location)) {
            task.lastRoute().accept("direct file reads, because the executors share a host");
        }
    }

    /** The fallback storage has a made-up host name, which only Spark's fetcher knows not to dial. */
    private @Nullable String whyFetcher(BlockManagerId location) {
        return location.executorId()
                        .equals(FallbackStorage.FALLBACK_BLOCK_MANAGER_ID().executorId())
                ? "the blocks are in the fallback storage"
                : task.peers().whyClosed();
    }

    @Override
    public synchronized @Nullable Encoding nextSection() throws IOException {
        BlockInput input = input();
        try {
            Encoding section = input.nextSection();
            if (section != null) {
                return section;
            }
        } catch (IOException e) {
            throw lost(e);
        }
        BlockSource.Open open = openNext();
        if (open == null) {
            return null;
        }
        List<Integer> partitions = new ArrayList<>(open.blocks().size());
        long size = 0;
        for (Block block : open.blocks()) {
            partitions.add(block.partition());
            size += block.approximateSize();
        }
        try {
            return input.open(new StoredBlocks(
                            open.bytes(), partitions, size, open.crossedNetwork() ? () -> refetch(open) : null))
                    .nextSection();
        } catch (IOException e) {
            throw lost(e);
        }
    }

    private BlockSource.@Nullable Open openNext() throws IOException {
        closeSecondCopy();
        for (BlockSource source;
                (source = sources.peek()) != null;
                sources.remove().close()) {
            current = source.next();
            if (current != null) {
                return current;
            }
        }
        return null;
    }

    private InputStream refetch(BlockSource.Open open) throws IOException {
        LOG.warn(
                "A block of map {} of shuffle {} from executor {} is damaged, so it is fetched again",
                open.blocks().get(0).mapIndex(),
                task.shuffleId(),
                open.location().executorId());
        open.bytes().transferTo(OutputStream.nullOutputStream()); // Its source goes on from the end of these bytes.
        secondCopy = new SparkBlocks(task);
        return secondCopy.fetchAgain(open.location(), open.blocks());
    }

    private void closeSecondCopy() throws IOException {
        try (SparkBlocks open = secondCopy) {
            secondCopy = null;
        }
    }

    @Override
    public synchronized int nextLength() throws IOException {
        BlockInput input = input();
        try {
            return input.nextLength();
        } catch (IOException e) {
            throw lost(e);
        }
    }

    @Override
    public synchronized int read(byte[] into, int offset) throws IOException {
        BlockInput input = input();
        try {
            return input.read(into, offset);
        } catch (IOException e) {
            throw lost(e);
        }
    }

    @Override
    public synchronized boolean read(ByteBuffer into) throws IOException {
        BlockInput input = input();
        try {
            return input.read(into);
        } catch (IOException e) {
            throw lost(e);
        }
    }

    private IOException lost(IOException cause) throws IOException {
        BlockSource.Open open = Objects.requireNonNull(current);
        int partition = input().partition();
        Block block = open.blocks().stream()
                .filter(one -> one.partition() == partition)
                .findFirst()
                .orElse(open.blocks().get(0));
        String diagnosis = "";
        if (cause instanceof DamagedDataException) {
            try (SparkBlocks third = new SparkBlocks(task)) {
                diagnosis = third.diagnose(open.location(), block);
            } catch (IOException e) {
                cause.addSuppressed(e);
            }
        }
        return task.lost(open.location(), block, cause, diagnosis);
    }

    private BlockInput input() throws IOException {
        task.context().killTaskIfInterrupted();
        if (in == null) {
            throw new InterruptedIOException("the task has ended");
        }
        return in;
    }

    @Override
    public void close() throws IOException {
        sources.forEach(BlockSource::cancel); // Wakes a reader that holds the lock.
        synchronized (this) {
            // A task may read thousands of partitions, and Spark keeps this object until it ends.
            try (BlockInput open = in) {
                in = null;
                current = null;
                closeSecondCopy();
                while (!sources.isEmpty()) {
                    sources.remove().close();
                }
            }
        }
    }
}
