package io.chagres.shuffle.internal.write;

import io.chagres.shuffle.internal.format.BlockOutput;
import io.chagres.shuffle.internal.format.Encoding;
import io.chagres.shuffle.internal.record.Batch;
import io.chagres.shuffle.internal.report.Counter;
import io.chagres.shuffle.internal.resource.Resources;
import io.chagres.shuffle.internal.resource.Spiller;
import io.chagres.shuffle.internal.resource.TaskMemory;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import org.apache.spark.memory.TaskMemoryManager;

/**
 * The bytes of every partition of one map task: the latest in chains of pages, older ones compressed in pages, and the
 * oldest in spills once Spark wants the memory. A record may be cut anywhere, because those three are simply joined.
 * The task's thread writes; any thread may spill.
 */
final class PartitionStore implements Batch.Target, Closeable {
    private static final long MIN_TO_PACK = 64 << 20;

    /** Packing waits for this many bytes for each partition, so that the blocks are long enough to compress well. */
    private static final long MIN_PACKED_PER_PARTITION = 128 << 10;

    private final Resources resources;
    private final Spiller spiller;
    private final TaskMemory memory;
    private final PartitionChains chains;
    private final PackedRuns packed;
    private final long packFrom;
    private final Deque<ByteBuffer> freePages = new ArrayDeque<>();
    private final PartitionSpills spills;
    private Encoding encoding = Encoding.DIRECT;
    private long records;
    private long spillNanos;
    private long copyNanos;
    private int nextPiece;
    private int copied;

    PartitionStore(Resources resources, TaskMemoryManager manager, Spiller spiller, int partitions) {
        this.resources = resources;
        this.spiller = spiller;
        this.memory = TaskMemory.forPages(manager, resources.offHeap(), this::spill);
        this.chains = new PartitionChains(partitions);
        this.packed = new PackedRuns(resources.blocks(), partitions);
        this.packFrom = resources.blocks().isCompressed()
                ? Math.max(MIN_TO_PACK, partitions * MIN_PACKED_PER_PARTITION)
                : Long.MAX_VALUE;
        this.spills = new PartitionSpills(spiller, partitions);
    }

    @Override
    public void accept(Batch batch) throws IOException {
        nextPiece = 0;
        copied = 0;
        while (!append(batch)) {
            awaitRoom();
        }
    }

    @Override
    public void acceptRest(int partition, Encoding same, ByteBuffer bytes) throws IOException {
        while (!append(partition, bytes)) {
            awaitRoom();
        }
    }

    private void awaitRoom() throws IOException {
        while (!makeRoom()) {
            addFreePage(memory.request(TaskMemory.PAGE));
        }
    }

    private synchronized boolean append(int partition, ByteBuffer bytes) {
        long began = System.nanoTime();
        chains.append(partition, bytes);
        copyNanos += System.nanoTime() - began;
        return !bytes.hasRemaining();
    }

    private synchronized boolean append(Batch batch) throws IOException {
        if (batch.encoding() != encoding) {
            if (chains.bytes() > 0) {
                spill();
            }
            encoding = batch.encoding();
        }
        long began = System.nanoTime();
        if (nextPiece == 0 && batch.pieces() > 1) {
            chains.prefetch(batch);
        }
        for (; nextPiece < batch.pieces(); nextPiece++) {
            int start = batch.start(nextPiece);
            int end = batch.end(nextPiece);
            copied = chains.append(batch.partition(nextPiece), batch.bytes(), start + copied, end) - start;
            if (start + copied < end) {
                return false;
            }
            copied = 0;
        }
        copyNanos += System.nanoTime() - began;
        records += batch.claims();
        if (records > resources.spillRecords()) {
            spill();
        }
        return true;
    }

    /** Gives the chains another page, after packing them if they are long. Returns false if it needs more free pages. */
    private synchronized boolean makeRoom() throws IOException {
        if (!chains.canAddPage()) {
            spill();
        }
        if (chains.bytes() >= packFrom) {
            if (freePages.size() < chains.pages().size()) {
                return false;
            }
            long began = System.nanoTime();
            // Bytes that do not compress may grow a little, and so need a page more than they had.
            packed.add(
                    chains, encoding, () -> freePages.isEmpty() ? memory.allocate(TaskMemory.PAGE) : freePages.pop());
            chains.pages().forEach(freePages::push);
            chains.clear();
            copyNanos += System.nanoTime() - began;
        }
        if (freePages.isEmpty()) {
            return false;
        }
        chains.addPage(freePages.pop());
        return true;
    }

    private synchronized void addFreePage(long granted) throws IOException {
        try {
            if (granted == 0) {
                spill();
            }
        } finally {
            memory.hold(granted);
        }
        freePages.push(memory.allocate(TaskMemory.PAGE));
    }

    private synchronized long spill() throws IOException {
        if (chains.bytes() + packed.bytes() > 0) {
            long began = System.nanoTime();
            spills.add(chains.bytes() + packed.bytes(), this::writePagesTo);
            resources.counters().add(Counter.WRITER_SPILLS, 1);
            spillNanos += System.nanoTime() - began;
        }
        records = 0;
        return release();
    }

    private long release() {
        chains.clear();
        packed.clear();
        freePages.clear();
        return memory.release();
    }

    /** Adds a partition's bytes, in the order they came, to the current block. */
    synchronized void writeTo(int partition, BlockOutput out) throws IOException {
        spills.moveTo(partition, out);
        writePagesTo(partition, out);
    }

    private void writePagesTo(int partition, BlockOutput out) throws IOException {
        packed.writeTo(partition, out);
        chains.writeTo(partition, encoding, out);
    }

    /** The time spent copying and compressing into pages. */
    synchronized long copyNanos() {
        return copyNanos;
    }

    synchronized long spillNanos() {
        return spillNanos;
    }

    @Override
    public synchronized void close() throws IOException {
        spiller.countPeak(memory.peak());
        release();
        spills.close();
    }
}
