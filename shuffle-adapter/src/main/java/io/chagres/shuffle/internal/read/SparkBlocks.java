package io.chagres.shuffle.internal.read;

import io.chagres.shuffle.internal.files.Block;
import io.chagres.shuffle.internal.format.BulkInput;
import io.chagres.shuffle.internal.report.Counter;
import io.chagres.shuffle.internal.spark.Scala;
import io.chagres.spark.internal.SparkOptions;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.zip.CheckedInputStream;
import java.util.zip.Checksum;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.internal.config.ConfigEntry;
import org.apache.spark.internal.config.package$;
import org.apache.spark.network.shuffle.checksum.ShuffleChecksumHelper;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.ShuffleBlockBatchId;
import org.apache.spark.storage.ShuffleBlockFetcherIterator;
import org.apache.spark.storage.ShuffleBlockId;
import org.apache.spark.util.SystemClock;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;
import scala.Tuple3;
import scala.collection.Iterator;
import scala.collection.Seq;

/**
 * Blocks through Spark's own fetcher, with its limits, batches, retries and files for large blocks. It also reaches the
 * external shuffle service and the fallback storage, and reports what is lost. Blocks may be added until it has started.
 */
public final class SparkBlocks implements BlockSource {
    private record Wanted(BlockManagerId location, List<Block> blocks) {}

    private final ReadTask task;
    private final List<Tuple2<BlockManagerId, Seq<Tuple3<BlockId, Object, Object>>>> requests = new ArrayList<>();

    /** By map, in the order of their partitions. */
    private final Map<Long, Wanted> wanted = new HashMap<>();

    private @Nullable ShuffleBlockFetcherIterator fetcher;

    /** Spark's completion iterator, which lets go of the fetcher at its end. The task would otherwise keep it. */
    private @Nullable Iterator<Tuple2<BlockId, InputStream>> fetched;

    private InputStream current = InputStream.nullInputStream();

    public SparkBlocks(ReadTask task) {
        this.task = task;
    }

    public void add(BlockManagerId location, List<Block> blocks) {
        List<Tuple3<BlockId, Object, Object>> ids = new ArrayList<>();
        for (Block block : blocks) {
            ids.add(new Tuple3<>(id(block), block.approximateSize(), block.mapIndex()));
            wanted.computeIfAbsent(block.mapId(), map -> new Wanted(location, new ArrayList<>()))
                    .blocks
                    .add(block);
        }
        if (!ids.isEmpty()) {
            requests.add(new Tuple2<>(location, Scala.seq(ids)));
        }
    }

    private BlockId id(Block block) {
        return new ShuffleBlockId(task.shuffleId(), block.mapId(), block.partition());
    }

    /** Sends the first requests. */
    void start() {
        if (fetcher == null && !requests.isEmpty()) {
            fetcher = newFetcher();
            fetched = fetcher.toCompletionIterator();
        }
    }

    @Override
    public @Nullable Open next() throws IOException {
        current.close();
        start();
        if (fetched == null || !fetched.hasNext()) {
            return null;
        }
        long began = System.nanoTime();
        Tuple2<BlockId, InputStream> next = fetched.next();
        task.counters().add(Counter.FETCH_WAIT_NANOS, System.nanoTime() - began);
        InputStream bytes = next._2();
        current = bytes;
        Wanted which = next._1() instanceof ShuffleBlockBatchId batch
                ? find(batch.mapId(), batch.startReduceId(), batch.endReduceId())
                : find((ShuffleBlockId) next._1());
        InputStream counted = new BulkInput() {
            @Override
            public int read(byte[] into, int offset, int length) throws IOException {
                int count = bytes.read(into, offset, length);
                task.fetched(Counter.SPARK_FETCHER_BYTES, which.location, Math.max(count, 0));
                return count;
            }
        };
        return new Open(which.location, which.blocks, counted, true);
    }

    private Wanted find(ShuffleBlockId id) {
        return find(id.mapId(), id.reduceId(), id.reduceId() + 1);
    }

    private Wanted find(long mapId, int startPartition, int endPartition) {
        Wanted map = Objects.requireNonNull(wanted.get(mapId));
        return new Wanted(
                map.location, map.blocks.subList(place(map.blocks, startPartition), place(map.blocks, endPartition)));
    }

    /** The index of the first block whose partition is at least this one. */
    private static int place(List<Block> blocks, int partition) {
        int found = Collections.binarySearch(
                blocks, new Block(0, 0, partition, 0), Comparator.comparingInt(Block::partition));
        return found >= 0 ? found : -found - 1;
    }

    /** Fetches blocks that were open before, and gives their bytes as they came then. */
    public InputStream fetchAgain(BlockManagerId location, List<Block> blocks) throws IOException {
        add(location, blocks);
        return Objects.requireNonNull(next()).bytes();
    }

    /** Has Spark compare a damaged block with its checksum file, which tells a bad disk from a bad network. */
    String diagnose(BlockManagerId location, Block block) throws IOException {
        SparkConf conf = SparkEnv.get().conf();
        if (!SparkOptions.flag(conf, "spark.shuffle.checksum.enabled", true)) {
            return "";
        }
        Checksum checksum =
                ShuffleChecksumHelper.getChecksumByAlgorithm(conf.get(package$.MODULE$.SHUFFLE_CHECKSUM_ALGORITHM()));
        fetchAgain(location, List.of(block)); // Its bytes are no records, so they are read past the counter.
        return ". "
                + Objects.requireNonNull(fetcher)
                        .diagnoseCorruption(new CheckedInputStream(current, checksum), location, id(block));
    }

    private ShuffleBlockFetcherIterator newFetcher() {
        SparkEnv env = SparkEnv.get();
        SparkConf conf = env.conf();
        package$ keys = package$.MODULE$;
        return new ShuffleBlockFetcherIterator(
                task.context(),
                env.blockManager().blockStoreClient(),
                env.blockManager(),
                env.mapOutputTracker(),
                Scala.seq(requests).iterator(),
                (id, bytes) -> bytes,
                number(conf, keys.REDUCER_MAX_SIZE_IN_FLIGHT()).longValue() << 20,
                number(conf, keys.REDUCER_MAX_REQS_IN_FLIGHT()).intValue(),
                number(conf, keys.REDUCER_MAX_BLOCKS_IN_FLIGHT_PER_ADDRESS()).intValue(),
                number(conf, keys.MAX_REMOTE_BLOCK_SIZE_FETCH_TO_MEM()).longValue(),
                number(conf, keys.SHUFFLE_MAX_ATTEMPTS_ON_NETTY_OOM()).intValue(),
                // Spark looks for damage only at a block's start. Our frames find it anywhere, and we fetch again
                // ourselves.
                false,
                false,
                false,
                conf.get(keys.SHUFFLE_CHECKSUM_ALGORITHM()),
                task.metrics(),
                task.batches(),
                new SystemClock());
    }

    private static Number number(SparkConf conf, ConfigEntry<Object> key) {
        return (Number) conf.get(key);
    }

    /** The fetcher itself cleans up when the task completes. */
    @Override
    public void close() throws IOException {
        current.close();
    }
}
