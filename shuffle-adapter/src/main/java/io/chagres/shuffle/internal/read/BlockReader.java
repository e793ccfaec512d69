package io.chagres.shuffle.internal.read;

import io.chagres.shuffle.internal.entry.Engine;
import io.chagres.shuffle.internal.peer.Block;
import io.chagres.shuffle.internal.report.Counter;
import io.chagres.shuffle.internal.report.Counters;
import io.chagres.shuffle.internal.report.Topic;
import io.chagres.shuffle.internal.sort.RecordSorter;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.Aggregator;
import org.apache.spark.InterruptibleIterator;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.checksum.RowBasedChecksum;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.ShuffleBlockId;
import org.apache.spark.util.TaskCompletionListener;
import org.apache.spark.util.collection.ExternalSorter;
import scala.Option;
import scala.Product2;
import scala.Tuple3;
import scala.collection.Iterator;
import scala.jdk.javaapi.CollectionConverters;

/** One reduce task's reader: finds its blocks, and combines and sorts their records as the shuffle asks. */
public final class BlockReader<K, C> implements ShuffleReader<K, C> {
    private final ReadTask task;
    private final ShuffleDependency<Object, Object, Object> dependency;
    private final Map<BlockManagerId, List<Block>> byLocation = new LinkedHashMap<>();

    public BlockReader(ReadTask task, ShuffleDependency<K, ?, C> dependency, Engine.Slice slice) {
        this.task = task;
        this.dependency = erased(dependency);
        var located = SparkEnv.get()
                .mapOutputTracker()
                .getMapSizesByExecutorId(
                        task.shuffleId(),
                        slice.startMap(),
                        slice.endMap(),
                        slice.startPartition(),
                        slice.endPartition());
        CollectionConverters.asJava(located).forEachRemaining(entry -> {
            List<Block> blocks = byLocation.computeIfAbsent(entry._1(), _ -> new ArrayList<>());
            for (Tuple3<BlockId, Object, Object> block : CollectionConverters.asJava(entry._2())) {
                ShuffleBlockId id = (ShuffleBlockId) block._1();
                blocks.add(new Block(id.mapId(), (Integer) block._3(), id.reduceId(), (Long) block._2()));
            }
        });
    }

    @Override
    public Iterator<Product2<K, C>> read() {
        task.resources().counters().add(Counter.READERS, 1);
        Blocks blocks = closedWithTask(new Blocks(task));
        blocks.start(byLocation);
        Records records = new Records(task, blocks, dependency.serializer());
        Iterator<?> result = records;
        if (dependency.aggregator().isDefined()) {
            result = combined(erased(records), dependency.aggregator().get());
        } else if (dependency.keyOrdering().isDefined()) {
            result = sorted(records);
        }
        return new InterruptibleIterator<>(task.context(), erased(result));
    }

    private Iterator<?> combined(Iterator<Product2<Object, Object>> records, Aggregator<Object, Object, Object> user) {
        Aggregator<Object, Object, Object> aggregator = dependency.mapSideCombine()
                ? new Aggregator<>(combiner -> combiner, user.mergeCombiners(), user.mergeCombiners())
                : user;
        return dependency.keyOrdering().isDefined()
                ? sortedBySpark(records, Option.apply(aggregator))
                : aggregator.combineValuesByKey(records, task.context());
    }

    private Iterator<?> sorted(Records records) {
        RecordSorter sorter = closedWithTask(new RecordSorter(
                task.resources(),
                task.context().taskMemoryManager(),
                task.context().taskMetrics(),
                erased(dependency.keyOrdering().get())));
        try {
            records.feed(sorter);
        } catch (IOException e) {
            throw ReadTask.<RuntimeException>undeclared(e);
        }
        SortedRecords sorted = new SortedRecords(sorter);
        // Records that came through a serializer are objects, and Spark's sorter is made for those.
        return records.hasNext() ? sortedBySpark(erased(sorted.concat(() -> records)), Option.empty()) : sorted;
    }

    private Iterator<?> sortedBySpark(
            Iterator<Product2<Object, Object>> records, Option<Aggregator<Object, Object, Object>> aggregator) {
        Counters counters = task.resources().counters();
        counters.add(Counter.SPARK_SORTS, 1);
        counters.note(
                Topic.SORT,
                "by Spark's sorter, because "
                        + (aggregator.isDefined()
                                ? "the shuffle also combines"
                                : "the records came through a serializer"));
        long began = nanosNotReading(counters);
        Iterator<?> sorted = new ExternalSorter<>(
                        task.context(),
                        aggregator,
                        Option.empty(),
                        dependency.keyOrdering(),
                        dependency.serializer(),
                        new RowBasedChecksum[0])
                .insertAllAndUpdateMetrics(records);
        counters.add(Counter.SORT_NANOS, nanosNotReading(counters) - began);
        return sorted;
    }

    /** A clock that stands still while the task waits for blocks. */
    private static long nanosNotReading(Counters counters) {
        return System.nanoTime() - counters.get(Counter.FETCH_WAIT_NANOS) - counters.get(Counter.FILE_READ_NANOS);
    }

    private <T extends Closeable> T closedWithTask(T resource) {
        task.context().addTaskCompletionListener((TaskCompletionListener) _ -> {
            try {
                resource.close();
            } catch (IOException e) {
                throw ReadTask.<RuntimeException>undeclared(e);
            }
        });
        return resource;
    }

    /** Below this class, keys and values are plain objects. */
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    private static <T> T erased(Object generic) {
        return (T) generic;
    }
}
