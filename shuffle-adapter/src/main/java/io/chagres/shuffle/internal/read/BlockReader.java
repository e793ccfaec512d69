package io.chagres.shuffle.internal.read;

import io.chagres.shuffle.internal.combine.Combiner;
import io.chagres.shuffle.internal.files.Block;
import io.chagres.shuffle.internal.format.BlockFormat;
import io.chagres.shuffle.internal.report.Counter;
import io.chagres.shuffle.internal.report.Counters;
import io.chagres.shuffle.internal.report.Topic;
import io.chagres.shuffle.internal.resource.ShuffleTask;
import io.chagres.shuffle.internal.resource.TaskCompletion;
import io.chagres.shuffle.internal.sort.RecordSorter;
import io.chagres.shuffle.internal.spark.Scala;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.Aggregator;
import org.apache.spark.InterruptibleIterator;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.ShuffleBlockId;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.Product2;
import scala.Tuple2;
import scala.Tuple3;
import scala.collection.Iterator;
import scala.collection.Seq;

/** One reduce task's reader: finds its blocks, and combines and sorts their records as the shuffle asks. */
public final class BlockReader<K, C> implements ShuffleReader<K, C> {
    /** Below this many stored bytes, Spark's own hash table fits the cache. It is then used, and keys come in Spark's order. */
    private static final long LARGE_PARTITION = 64 << 10;

    private final ReadTask task;
    private final ShuffleTask shuffle;
    private final ShuffleDependency<Object, Object, Object> dependency;
    private final Map<BlockManagerId, List<Block>> byLocation = new LinkedHashMap<>();
    private long approximateSize;

    public BlockReader(ReadTask task, Slice slice) {
        this.task = task;
        this.shuffle = task.shuffle();
        this.dependency = shuffle.dependency();
        var located = SparkEnv.get()
                .mapOutputTracker()
                .getMapSizesByExecutorId(
                        task.shuffleId(),
                        slice.startMap(),
                        slice.endMap(),
                        slice.startPartition(),
                        slice.endPartition());
        for (Tuple2<BlockManagerId, Seq<Tuple3<BlockId, Object, Object>>> entry : Scala.list(located)) {
            List<Block> blocks = byLocation.computeIfAbsent(entry._1(), location -> new ArrayList<>());
            for (Tuple3<BlockId, Object, Object> block : Scala.list(entry._2().iterator())) {
                ShuffleBlockId id = (ShuffleBlockId) block._1();
                blocks.add(new Block(id.mapId(), (Integer) block._3(), id.reduceId(), (Long) block._2()));
                approximateSize += (Long) block._2();
            }
        }
    }

    @Override
    public Iterator<Product2<K, C>> read() {
        task.counters().add(Counter.READERS, 1);
        try {
            Blocks blocks = TaskCompletion.closes(task.context(), new Blocks(task));
            blocks.start(byLocation);
            return new InterruptibleIterator<>(task.context(), Scala.erased(finish(new Records(task, blocks))));
        } catch (IOException e) {
            throw Scala.undeclared(e);
        }
    }

    private Iterator<?> finish(Records records) throws IOException {
        if (shuffle.isGroupByKey() && approximateSize >= LARGE_PARTITION) {
            return grouped(records);
        }
        if (dependency.aggregator().isDefined()) {
            return combined(records);
        }
        return dependency.keyOrdering().isDefined() ? sorted(records) : records;
    }

    /** Groups by sorting. Only scalar keys allow that, because equal tuples may have different bytes. */
    private Iterator<?> grouped(Records records) throws IOException {
        SortedRecords sorted =
                sortDirect(records, Groups::compare, true, shuffle.resources().tableSpills());
        if (records.hasNext()) {
            return combined(Scala.concat(sorted, records));
        }
        Groups groups = new Groups(
                sorted,
                Scala.erased(dependency.aggregator().get()),
                task.context().taskMemoryManager());
        return new ClosingIterator<>(groups, TaskCompletion.closes(task.context(), groups.memory()));
    }

    private Iterator<?> combined(Iterator<Product2<@Nullable Object, @Nullable Object>> records) throws IOException {
        Aggregator<Object, Object, Object> user = dependency.aggregator().get();
        Aggregator<Object, Object, Object> aggregator = dependency.mapSideCombine()
                ? new Aggregator<>(combiner -> combiner, user.mergeCombiners(), user.mergeCombiners())
                : user;
        if (dependency.keyOrdering().isDefined()) {
            if (shuffle.line().combinesInSorter()) {
                return sortedBySpark(records, Option.apply(aggregator));
            }
            Iterator<?> combined = aggregator.combineValuesByKey(Scala.erased(records), task.context());
            return sortedBySpark(Scala.erased(combined), Option.empty());
        }
        if (approximateSize < LARGE_PARTITION || !records.hasNext()) {
            return aggregator.combineValuesByKey(Scala.erased(records), task.context());
        }
        Product2<@Nullable Object, @Nullable Object> first = records.next();
        if (!Combiner.suits(first._1(), shuffle.directTypes())) {
            return aggregator.combineValuesByKey(Scala.erased(Scala.prepend(first, records)), task.context());
        }
        Combiner combiner = TaskCompletion.closes(
                task.context(),
                new Combiner(
                        shuffle, shuffle.spiller(shuffle.resources().tableSpills()), Scala.erased(aggregator), null));
        combiner.insertAll(Scala.prepend(first, records));
        return new ClosingIterator<>(combiner.next(0), combiner);
    }

    private Iterator<?> sorted(Records records) throws IOException {
        SortedRecords sorted = sortDirect(
                records,
                Scala.erased(dependency.keyOrdering().get()),
                false,
                shuffle.resources().blocks());
        // Records that came in the serializer's stream are objects, and Spark's sorter is made for those.
        return records.hasNext() ? sortedBySpark(Scala.concat(sorted, records), Option.empty()) : sorted;
    }

    /** Takes the records up to the first that is not direct. */
    private SortedRecords sortDirect(
            Records records, Comparator<@Nullable Object> order, boolean scalarKeysOnly, BlockFormat spills)
            throws IOException {
        RecordSorter sorter = TaskCompletion.closes(
                task.context(),
                new RecordSorter(
                        shuffle.resources(), task.context().taskMemoryManager(), shuffle.spiller(spills), order));
        records.feed(sorter, scalarKeysOnly);
        return new SortedRecords(sorter, records.values());
    }

    private Iterator<?> sortedBySpark(
            Iterator<Product2<@Nullable Object, @Nullable Object>> records,
            Option<Aggregator<Object, Object, Object>> aggregator) {
        Counters counters = task.counters();
        counters.add(Counter.SPARK_SORTS, 1);
        counters.note(
                Topic.SORT,
                "by Spark's sorter, because "
                        + (dependency.aggregator().isDefined()
                                ? "the shuffle also combines"
                                : "the records came through a serializer"));
        long began = nanosNotReading(counters);
        Iterator<?> sorted = shuffle.line()
                .sorter(task.context(), aggregator, Option.empty(), dependency.keyOrdering(), dependency.serializer())
                .insertAllAndUpdateMetrics(Scala.erased(records));
        counters.add(Counter.SORT_NANOS, nanosNotReading(counters) - began);
        return sorted;
    }

    /** A clock that stands still while the task waits for blocks. */
    private static long nanosNotReading(Counters counters) {
        return System.nanoTime() - counters.get(Counter.FETCH_WAIT_NANOS) - counters.get(Counter.FILE_READ_NANOS);
    }
}
