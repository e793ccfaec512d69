package io.chagres.shuffle.internal.write;

import io.chagres.shuffle.internal.combine.Combiner;
import io.chagres.shuffle.internal.combine.PartitionedRecords;
import io.chagres.shuffle.internal.record.Batch;
import io.chagres.shuffle.internal.record.RecordEncoder;
import io.chagres.shuffle.internal.record.ValueWriter;
import io.chagres.shuffle.internal.report.Counter;
import io.chagres.shuffle.internal.report.Counters;
import io.chagres.shuffle.internal.report.Topic;
import io.chagres.shuffle.internal.resource.Resources;
import io.chagres.shuffle.internal.resource.ShuffleTask;
import io.chagres.shuffle.internal.spark.Partitioning;
import io.chagres.shuffle.internal.spark.Scala;
import io.chagres.shuffle.internal.spark.SparkLine;
import io.chagres.spark.internal.SparkOptions;
import java.io.IOException;
import java.util.Arrays;
import org.apache.spark.Partitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.serializer.KryoSerializer;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter;
import org.apache.spark.shuffle.ShuffleWriter;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.Product2;
import scala.collection.Iterator;

/** One map task's writer: records go into partition pages as they come, and from there to one file. */
public final class PageWriter<K, V> extends ShuffleWriter<K, V> {
    private final ShuffleTask task;
    private final Resources resources;
    private final ShuffleDependency<Object, Object, Object> dependency;
    private final IndexShuffleBlockResolver resolver;
    private final long mapId;
    private final ShuffleWriteMetricsReporter metrics;
    private final SparkEnv env = SparkEnv.get();
    private final int partitions;
    private final SparkLine.MapSummary summary;
    private long records;
    private long[] lengths = new long[0];
    private @Nullable MapStatus status;

    public PageWriter(
            ShuffleTask task, IndexShuffleBlockResolver resolver, long mapId, ShuffleWriteMetricsReporter metrics) {
        this.task = task;
        this.resources = task.resources();
        this.dependency = task.dependency();
        this.resolver = resolver;
        this.mapId = mapId;
        this.metrics = metrics;
        this.partitions = dependency.partitioner().numPartitions();
        this.summary = task.line().summary(dependency);
    }

    @Override
    public void write(Iterator<Product2<K, V>> typed) throws IOException {
        Iterator<Product2<@Nullable Object, @Nullable Object>> input = Scala.erased(typed);
        try (PartitionStore store = new PartitionStore(
                        resources, task.context().taskMemoryManager(), task.spiller(resources.blocks()), partitions);
                ValueWriter values = valueWriter()) {
            Batch batch = new Batch(dependency.mapSideCombine() ? 0 : partitions, store);
            RecordEncoder encoder =
                    new RecordEncoder(dependency.serializer(), task.directTypes(), resources.blocks(), values, batch);
            Iterator<Product2<@Nullable Object, @Nullable Object>> rest =
                    dependency.mapSideCombine() ? input : writeToPages(input, encoder);
            encoder.finishAll();
            byte[] classes = values == null ? new byte[0] : values.classes();
            String how = "";
            if (rest == null || !rest.hasNext()) {
                commit(store, batch, classes, store::writeTo);
            } else {
                Product2<@Nullable Object, @Nullable Object> first = rest.next();
                try (PartitionedRecords grouped = grouper(first._1())) {
                    how = grouped instanceof Combiner ? ", combined in Chagres's table" : ", grouped by Spark's sorter";
                    grouped.insertAll(Scala.prepend(first, rest));
                    commit(store, batch, classes, (partition, out) -> {
                        store.writeTo(partition, out);
                        batch.redirect(out);
                        writeToFile(partition, grouped.next(partition), encoder);
                    });
                    encoder.finishAll();
                }
            }
            task.counters().note(Topic.WRITE, encoder.path() + how);
        }
    }

    /** Serializing each value by itself pays off if the reducer sorts. Java's serializer makes it too costly for grouping. */
    private @Nullable ValueWriter valueWriter() throws IOException {
        boolean sorts =
                dependency.keyOrdering().isDefined() && dependency.aggregator().isEmpty();
        return sorts || (task.isGroupByKey() && dependency.serializer() instanceof KryoSerializer)
                ? ValueWriter.of(dependency.serializer(), resources.blocks().isCompressed())
                : null;
    }

    private PartitionedRecords grouper(@Nullable Object firstKey) {
        if (!dependency.mapSideCombine()
                || dependency.keyOrdering().isDefined()
                || !Combiner.suits(firstKey, task.directTypes())) {
            return new SparkSorterRecords(task.line(), dependency, task.context());
        }
        return new Combiner(
                task,
                task.spiller(resources.blocks()),
                Scala.erased(dependency.aggregator().get()),
                dependency.partitioner());
    }

    /** Returns the records that must be grouped by partition first, or null if there are none. */
    private @Nullable Iterator<Product2<@Nullable Object, @Nullable Object>> writeToPages(
            Iterator<Product2<@Nullable Object, @Nullable Object>> input, RecordEncoder encoder) throws IOException {
        boolean serializing = false;
        Partitioner partitioner = dependency.partitioner();
        while (input.hasNext()) {
            Product2<@Nullable Object, @Nullable Object> record = input.next();
            Object key = record._1();
            Object value = record._2();
            int partition = Partitioning.checked(partitioner, key, partitions);
            if (!encoder.tryWrite(partition, key, value)) {
                if (!serializing && !canSerializeToPages()) {
                    return Scala.prepend(record, input);
                }
                serializing = true;
                encoder.serialize(partition, key, value);
            }
            records++;
            summary.add(partition, key, value);
        }
        return null;
    }

    /** Asked only when needed, since Kryo takes milliseconds to answer. */
    private boolean canSerializeToPages() {
        // Spark keeps a stream open for each partition up to the same threshold.
        return partitions <= SparkOptions.number(env.conf(), "spark.shuffle.sort.bypassMergeThreshold", 200)
                || dependency.serializer().supportsRelocationOfSerializedObjects();
    }

    /** Grouped records need no pages: they come in the order of the file. */
    private void writeToFile(
            int partition, Iterator<Product2<@Nullable Object, @Nullable Object>> group, RecordEncoder encoder)
            throws IOException {
        while (group.hasNext()) {
            Product2<@Nullable Object, @Nullable Object> record = group.next();
            encoder.write(partition, record._1(), record._2());
            records++;
            summary.add(partition, record._1(), record._2());
        }
        encoder.finish(partition);
    }

    private void commit(PartitionStore store, Batch batch, byte[] classes, MapOutput.Blocks blocks) throws IOException {
        long began = System.nanoTime();
        lengths = new MapOutput(resources.blocks(), resolver, env.conf())
                .commit(dependency.shuffleId(), mapId, partitions, classes, blocks);
        long bytes = Arrays.stream(lengths).sum();
        long nanos = System.nanoTime() - began + store.copyNanos();
        metrics.incWriteTime(nanos + store.spillNanos());
        metrics.incBytesWritten(bytes);
        metrics.incRecordsWritten(records); // SQL takes a shuffle with no records counted for an empty one.
        Counters counters = task.counters();
        counters.note(Topic.COMPRESSION, resources.blocks().note());
        counters.add(Counter.WRITE_NANOS, nanos);
        counters.add(Counter.WRITTEN_BYTES, bytes);
        counters.add(Counter.UNCOMPRESSED_BYTES, resources.blocks().isCompressed() ? batch.total() : bytes);
        status = summary.status(env.blockManager().shuffleServerId(), lengths, mapId);
    }

    /** Nothing is left to clean up: {@link #write} does that itself, however it ends. */
    @Override
    public Option<MapStatus> stop(boolean success) {
        Option<MapStatus> result = success && status != null ? Option.apply(status) : Option.empty();
        status = null;
        return result;
    }

    @Override
    public long[] getPartitionLengths() {
        return lengths;
    }
}
