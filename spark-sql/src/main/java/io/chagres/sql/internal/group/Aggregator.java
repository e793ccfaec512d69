package io.chagres.sql.internal.group;

import io.chagres.shuffle.internal.resource.TaskCompletion;
import io.chagres.sql.internal.catalyst.Metrics;
import io.chagres.sql.internal.row.RowBytes;
import java.io.Closeable;
import java.io.IOException;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.jspecify.annotations.Nullable;

/**
 * Collects one partition's groups, and then gives them. Generated code calls it for every row. One thread uses it; any
 * thread may close.
 */
public final class Aggregator implements Closeable {
    private static final int GROUPS_BETWEEN_CHECKS = 1 << 12;

    private final TaskContext context = TaskContext.get();
    private final GroupLayout layout;
    private final byte[] emptyBuffer;
    /** Whether neighbouring rows with one key may become a group before they meet the earlier ones. */
    private final boolean joinsRuns;

    private final Metrics metrics;
    private final UnsafeRow key;
    private final UnsafeRow buffer;
    private final long began = System.nanoTime();

    /** Null once its groups have moved to the large table. */
    private @Nullable SmallTable small;

    private volatile @Nullable LargeTableWriter many;
    private @Nullable Groups groups;
    private long rowsInSmall;
    private long smallPeak;
    private long buildNanos;
    private long given;
    private boolean closed;

    public Aggregator(GroupLayout layout, Metrics metrics) {
        this.layout = layout;
        this.emptyBuffer = layout.emptyBuffer();
        this.joinsRuns = layout.mayRepeatKeys();
        this.metrics = metrics;
        this.small = new SmallTable(context.taskMemoryManager(), layout.smallTableBytes());
        this.key = new UnsafeRow(layout.keyFields());
        this.buffer = new UnsafeRow(layout.bufferFields());
        TaskCompletion.closes(context, this);
    }

    /** The buffer that an input row is to update in place, before the next call. The key is a projection's row. */
    public UnsafeRow bufferFor(UnsafeRow keyRow) throws IOException {
        byte[] bytes = (byte[]) keyRow.getBaseObject();
        int size = keyRow.getSizeInBytes();
        int hash = Keys.hash(bytes, 0, size);
        SmallTable few = small;
        if (few != null) {
            int record = few.find(bytes, size, hash);
            record = record >= 0 ? record : few.add(bytes, size, hash, emptyBuffer);
            if (record >= 0) {
                rowsInSmall++;
                RowBytes.point(buffer, few.bytes(), record + Integer.BYTES + size);
                return buffer;
            }
        }
        Batch batch = many().batch();
        int at = joinsRuns ? batch.lastBufferFor(bytes, size, hash) : -1;
        at = at >= 0 ? at : batch.add(bytes, 0, size, hash, emptyBuffer, 0, emptyBuffer.length);
        RowBytes.point(buffer, batch.bytes(), at);
        return buffer;
    }

    /** Adds the group of one input row. Both are the rows of projections. */
    public void add(UnsafeRow keyRow, UnsafeRow bufferRow) throws IOException {
        byte[] bytes = (byte[]) keyRow.getBaseObject();
        int size = keyRow.getSizeInBytes();
        many().batch()
                .add(
                        bytes,
                        0,
                        size,
                        Keys.hash(bytes, 0, size),
                        (byte[]) bufferRow.getBaseObject(),
                        0,
                        bufferRow.getSizeInBytes());
    }

    private LargeTableWriter many() throws IOException {
        LargeTableWriter started = many;
        return started != null ? started : outgrowSmall();
    }

    private synchronized LargeTableWriter outgrowSmall() throws IOException {
        SmallTable few = small;
        if (closed || few == null) {
            throw new IOException("the task has ended, and its aggregation with it");
        }
        LargeTableWriter started = new LargeTableWriter(layout, rowsInSmall - few.count());
        many = started;
        smallPeak = few.memory();
        for (GroupRun old = new GroupRun(few.read()); old.advance(); ) {
            started.batch().add(old.bytes(), old.at());
        }
        small = null;
        few.release();
        return started;
    }

    /** Ends the input. */
    public void finish() throws IOException {
        SmallTable few = small;
        smallPeak = few == null ? smallPeak : few.memory();
        groups = few == null ? many().finish() : new GroupRun(few.read());
        buildNanos = System.nanoTime() - began;
    }

    /** Moves to the first or next group, if there is one. */
    public boolean next() throws IOException {
        Groups unread = groups;
        if (unread == null || !unread.advance()) {
            close();
            key.pointTo(emptyBuffer, 0); // Otherwise these would keep the last groups on the heap.
            buffer.pointTo(emptyBuffer, 0);
            return false;
        }
        if (++given % GROUPS_BETWEEN_CHECKS == 0) {
            context.killTaskIfInterrupted();
        }
        RowBytes.point(buffer, unread.bytes(), RowBytes.point(key, unread.bytes(), unread.at()));
        return true;
    }

    public UnsafeRow key() {
        return key;
    }

    public UnsafeRow buffer() {
        return buffer;
    }

    @Override
    public synchronized void close() throws IOException {
        if (!closed) {
            closed = true;
            LargeTableWriter started = many;
            groups = null; // Spark keeps this object until the task ends, which may be many partitions later.
            many = null;
            if (small != null) {
                small.release();
                small = null;
            }
            metrics.rows().add(given);
            if (started == null) {
                metrics.add(buildNanos, smallPeak, 0);
            } else {
                started.table().close();
                metrics.add(buildNanos, Math.max(started.table().peakMemory(), smallPeak), started.spilledMemory());
            }
        }
    }
}
