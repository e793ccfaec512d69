package io.chagres.shuffle.internal.sort;

import io.chagres.shuffle.internal.format.Payload;
import io.chagres.shuffle.internal.report.Counter;
import io.chagres.shuffle.internal.resource.Resources;
import io.chagres.shuffle.internal.resource.Spiller;
import io.chagres.shuffle.internal.resource.TaskMemory;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.memory.TaskMemoryManager;

/**
 * Sorts records as bytes, in memory from Spark. It spills when Spark asks, also while its result is being read. One thread
 * inserts and then reads; any thread may spill or close.
 *
 * @param <R> reads a run of these records
 */
public final class PageSorter<R extends SortedRun> implements Closeable {
    /** The most bytes in one batch of records. A page whose rest is too small for a batch leaves that rest unused. */
    public static final int BATCH_BYTES = 8 << 10;

    /** Sorting takes two longs a record. That memory is requested ahead of need. */
    private static final int INDEX_BYTES = 2 * Long.BYTES;
    /** Spilling less than this gains nothing, since the buffers that read it back take as much. */
    private static final int MIN_SPILL_BYTES = 64 << 10;

    private final Resources resources;
    private final Spiller spiller;
    private final RecordFormat<R> format;
    private final TaskMemory memory;
    private final SpilledRuns<R> spilled;
    /** Sorted runs in memory, oldest first: one for each time that the pages were full, and the last. */
    private final List<HeldRun> held = new ArrayList<>();

    private RecordPages records;
    private int indexCapacity;
    private long bytesInMemory;
    private boolean reading;

    public PageSorter(Resources resources, TaskMemoryManager manager, Spiller spiller, RecordFormat<R> format) {
        this.resources = resources;
        this.spiller = spiller;
        this.format = format;
        this.memory = TaskMemory.forPages(manager, resources.offHeap(), this::spillForOthers);
        this.spilled = new SpilledRuns<>(spiller, format);
        this.records = new RecordPages(format);
    }

    /** The most records of one insertion. */
    public int batchRecords() {
        return (int) Math.max(Math.min(resources.spillRecords(), BATCH_BYTES), 1);
    }

    /** Takes one record of any size, or a batch. */
    public void insert(byte[] bytes, int offset, int length, int count) throws IOException {
        for (int step; (step = tryInsert(bytes, offset, length, count)) > 0; ) {
            grow(step, memory.request(step), count);
        }
    }

    /** Returns 0, or how much memory it needs next. */
    private synchronized int tryInsert(byte[] bytes, int offset, int length, int count) throws IOException {
        spilled.checkUsable();
        if (records.count() > 0
                && (records.count() >= resources.spillRecords() || bytesInMemory >= resources.spillBytes())) {
            spill();
        }
        if (records.count() + count > indexCapacity) {
            return TaskMemory.nextPageSize((long) indexCapacity * INDEX_BYTES, 0);
        }
        if (length > records.room()) {
            return records.nextPageSize(length);
        }
        records.append(bytes, offset, length, count);
        bytesInMemory += length;
        return 0;
    }

    private synchronized void grow(int step, long granted, int count) throws IOException {
        boolean forIndex = records.count() + count > indexCapacity;
        try {
            spilled.checkUsable();
            if (granted == 0 && bytesInMemory + (long) records.count() * INDEX_BYTES >= TaskMemory.FLOOR) {
                spill();
            } else if (records.isFull()) {
                sortRun();
            }
        } finally {
            memory.hold(granted);
        }
        if (forIndex) {
            indexCapacity += step / INDEX_BYTES;
        } else {
            records.addPage(memory.allocate(step));
        }
    }

    private synchronized long spillForOthers() throws IOException {
        return memory.held() < MIN_SPILL_BYTES ? 0 : spill();
    }

    private long spill() throws IOException {
        spilled.checkUsable();
        sortRun();
        for (HeldRun run : held) {
            long share = bytesInMemory / held.size();
            if (reading) {
                run.park(share);
            } else {
                spilled.add(run, share);
            }
            resources.counters().add(Counter.SORTER_SPILLS, 1);
        }
        return release();
    }

    private void sortRun() throws IOException {
        int count = records.count();
        if (count > 0) {
            Payload run = new SortedPages(format, records, memory.allocateLongs(count), memory.allocateLongs(count));
            held.add(new HeldRun(this, spilled, run));
            records = new RecordPages(format);
            indexCapacity -= count;
        }
    }

    private long release() {
        held.clear();
        records = new RecordPages(format);
        indexCapacity = 0;
        bytesInMemory = 0;
        return memory.release();
    }

    /** Ends insertion, and returns the runs to merge, oldest first. */
    public synchronized List<R> finish() throws IOException {
        spilled.checkUsable();
        sortRun();
        reading = true;
        List<R> runs = spilled.openAll();
        held.forEach(run -> runs.add(format.open(run)));
        return runs;
    }

    /** The most that Spark had granted at one time. */
    public synchronized long peakMemory() {
        return memory.peak();
    }

    @Override
    public synchronized void close() throws IOException {
        if (!spilled.isClosed()) {
            spiller.countPeak(memory.peak());
            release();
            spilled.close();
        }
    }
}
