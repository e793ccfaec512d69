package io.chagres.shuffle.internal.combine;

import io.chagres.shuffle.internal.record.DirectTypes;
import io.chagres.shuffle.internal.record.FieldWriter;
import io.chagres.shuffle.internal.report.Counter;
import io.chagres.shuffle.internal.resource.Resources;
import io.chagres.shuffle.internal.resource.ShuffleTask;
import io.chagres.shuffle.internal.resource.Spiller;
import io.chagres.shuffle.internal.resource.TaskMemory;
import io.chagres.shuffle.internal.spark.Scala;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.Aggregator;
import org.apache.spark.Partitioner;
import org.apache.spark.SparkEnv;
import org.apache.spark.memory.TaskMemoryManager;
import org.apache.spark.serializer.Serializer;
import org.jspecify.annotations.Nullable;
import scala.Product2;
import scala.Tuple2;
import scala.collection.AbstractIterator;
import scala.collection.Iterator;

/**
 * Combines records by key in memory from Spark, and spills when that runs out. Each key comes out once. One thread
 * inserts and then reads. Like Spark's own table it gives its memory to any thread while it is being read; while it
 * takes records, it also gives it to the operators that make them.
 */
public final class Combiner implements PartitionedRecords {
    /** How many records are looked up, or entries read, at once, so that their cache misses overlap. */
    private static final int BATCH = 32;

    private final Resources resources;
    private final Spiller spiller;
    private final Aggregator<@Nullable Object, @Nullable Object, @Nullable Object> aggregator;
    private final Partitions partitions;
    private final int directTypes;
    private final TaskMemory memory;
    private final CombinedRuns runs;
    private final @Nullable Object[] keys = new Object[BATCH];
    private final @Nullable Object[] values = new Object[BATCH];
    private final int[] keyPartitions = new int[BATCH];
    private final int[] hashes = new int[BATCH];
    private CombineTable table;
    private long inserted;

    /** The thread that inserts, while it waits for a record and so leaves the table alone. */
    private @Nullable Thread awaitingRecord;

    private boolean reading;

    /** The runs that were there when reading began. One more holds the rest of the table, if that has been spilled since. */
    private int earlierRuns;

    private int place;
    private boolean closed;

    /** Set during a spill. It stays set if the spill fails, because the consumer that asked for it may swallow the failure. */
    private boolean spilling;

    /** Without a partitioner, all keys are of partition 0. */
    public Combiner(
            ShuffleTask task,
            Spiller spiller,
            Aggregator<@Nullable Object, @Nullable Object, @Nullable Object> aggregator,
            @Nullable Partitioner partitioner) {
        this(
                task.resources(),
                task.context().taskMemoryManager(),
                spiller,
                aggregator,
                partitioner,
                spillSerializer(task),
                task.directTypes());
    }

    /** Unless the maps combine, the shuffle's serializer was chosen for the values, and may not know what they become. */
    private static Serializer spillSerializer(ShuffleTask task) {
        return task.dependency().mapSideCombine()
                ? task.dependency().serializer()
                : SparkEnv.get().serializer();
    }

    Combiner(
            Resources resources,
            TaskMemoryManager manager,
            Spiller spiller,
            Aggregator<@Nullable Object, @Nullable Object, @Nullable Object> aggregator,
            @Nullable Partitioner partitioner,
            Serializer serializer,
            int directTypes) {
        this.resources = resources;
        this.spiller = spiller;
        this.aggregator = aggregator;
        this.partitions = new Partitions(partitioner, partitioner == null ? 1 : partitioner.numPartitions());
        this.directTypes = directTypes;
        this.memory = TaskMemory.onHeap(manager, this::spillForOthers);
        this.runs = new CombinedRuns(spiller, serializer, directTypes, partitions.count());
        this.table = newTable();
    }

    /** Whether keys like this one gain from our table. It takes any key, but holds the others as Spark's does. */
    public static boolean suits(@Nullable Object key, int directTypes) {
        return directTypes != DirectTypes.NONE && CombineTable.measure(new FieldWriter(directTypes, false), key) >= 0;
    }

    private CombineTable newTable() {
        return new CombineTable(aggregator, partitions, directTypes, memory);
    }

    @Override
    public void insertAll(Iterator<Product2<@Nullable Object, @Nullable Object>> records) throws IOException {
        for (int count; (count = gather(records)) > 0; ) {
            long wanted = insert(count);
            if (wanted > 0) {
                grow(memory.request(wanted));
            }
        }
    }

    /** A source may reuse a mutable value, so such a value is combined before the next is asked for. */
    private int gather(Iterator<Product2<@Nullable Object, @Nullable Object>> records) {
        awaitingRecord = Thread.currentThread();
        int count = 0;
        for (boolean mayWait = true; mayWait && count < BATCH && records.hasNext(); count++) {
            Product2<@Nullable Object, @Nullable Object> record = records.next();
            keys[count] = record._1();
            values[count] = record._2();
            keyPartitions[count] = partitions.of(keys[count]);
            hashes[count] = CombineTable.hash(keyPartitions[count], keys[count]);
            mayWait = isImmutable(values[count]) && isImmutable(keys[count]);
        }
        awaitingRecord = null;
        return count;
    }

    private static boolean isImmutable(@Nullable Object value) {
        return value == null
                || value instanceof Long
                || value instanceof Integer
                || value instanceof Double
                || (value instanceof String text && text.length() < 1024)
                || (value instanceof Tuple2<?, ?> pair && isImmutable(pair._1()) && isImmutable(pair._2()));
    }

    /** Returns how much more memory to ask for. */
    private synchronized long insert(int count) throws IOException {
        checkOpen();
        table.prefetch(hashes, count);
        for (int i = 0; i < count; i++) {
            table.insert(keyPartitions[i], keys[i], hashes[i], values[i]);
        }
        inserted += count;
        if (inserted > resources.spillRecords() || table.isFull()) {
            spill();
        }
        long footprint = table.footprint(BATCH);
        return footprint <= memory.held() ? 0 : footprint - memory.held() + Math.min(footprint, TaskMemory.PAGE);
    }

    private synchronized void grow(long granted) throws IOException {
        memory.hold(granted);
        if (granted == 0 && table.footprint(BATCH) >= 2L * TaskMemory.FLOOR) {
            spill();
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private synchronized long spillForOthers() throws IOException {
        return (reading || awaitingRecord == Thread.currentThread()) && memory.held() >= TaskMemory.PAGE / 16
                ? spill()
                : 0;
    }

    private long spill() throws IOException {
        if (place < table.count()) {
            checkOpen();
            spilling = true;
            if (!reading) {
                table.sort(true);
            }
            runs.add(table, place, table.footprint(0));
            spilling = false;
            resources.counters().add(Counter.COMBINER_SPILLS, 1);
        }
        return release();
    }

    private long release() {
        table = newTable();
        place = 0;
        inserted = 0;
        return memory.release();
    }

    @Override
    public Iterator<Product2<@Nullable Object, @Nullable Object>> next(int partition) throws IOException {
        List<Iterator<Product2<@Nullable Object, @Nullable Object>>> sources = openRuns(partition);
        sources.add(new Resident(partition));
        return sources.size() == 1 ? sources.get(0) : new MergedRuns(sources, aggregator);
    }

    private synchronized List<Iterator<Product2<@Nullable Object, @Nullable Object>>> openRuns(int partition)
            throws IOException {
        checkOpen();
        if (!reading) {
            reading = true;
            earlierRuns = runs.count();
            table.sort(earlierRuns > 0 || partitions.partitioner() != null);
        }
        List<Iterator<Product2<@Nullable Object, @Nullable Object>>> sources = new ArrayList<>();
        for (int run = 0; run < earlierRuns; run++) {
            sources.add(runs.open(run, partition));
        }
        return sources;
    }

    /** Moves a partition's next entries out of the table, or returns the rest of it if the table has been spilled. */
    private synchronized @Nullable Iterator<Product2<@Nullable Object, @Nullable Object>> takeEntries(
            int partition, ArrayDeque<Product2<@Nullable Object, @Nullable Object>> into) throws IOException {
        checkOpen();
        if (runs.count() > earlierRuns) {
            return runs.open(earlierRuns, partition);
        }
        int end = Math.min(place + BATCH, table.count());
        table.prefetch(place, end);
        while (place < end && table.partition(place) == partition) {
            into.add(table.remove(place++));
        }
        return null;
    }

    private void checkOpen() throws IOException {
        if (closed) {
            throw new IOException("the task has ended, and its combined records with it");
        }
        if (spilling) {
            throw new IOException("an earlier spill failed, and combined records were lost with it; see the log");
        }
    }

    @Override
    public synchronized void close() throws IOException {
        if (!closed) {
            closed = true;
            Arrays.fill(keys, null);
            Arrays.fill(values, null);
            spiller.countPeak(memory.peak());
            release();
            runs.close();
        }
    }

    /** One partition of the table that was in memory when reading began. */
    private final class Resident extends AbstractIterator<Product2<@Nullable Object, @Nullable Object>> {
        private final int partition;
        private final ArrayDeque<Product2<@Nullable Object, @Nullable Object>> ready = new ArrayDeque<>();
        private @Nullable Iterator<Product2<@Nullable Object, @Nullable Object>> spilled;

        Resident(int partition) {
            this.partition = partition;
        }

        @Override
        public boolean hasNext() {
            if (ready.isEmpty() && spilled == null) {
                try {
                    spilled = takeEntries(partition, ready);
                } catch (IOException e) {
                    throw Scala.undeclared(e);
                }
            }
            return !ready.isEmpty() || (spilled != null && spilled.hasNext());
        }

        @Override
        public Product2<@Nullable Object, @Nullable Object> next() {
            return hasNext() && spilled != null ? spilled.next() : ready.remove();
        }
    }
}
