package io.chagres.sql.internal.sort;

import io.chagres.shuffle.internal.resource.Spiller;
import io.chagres.shuffle.internal.resource.TaskCompletion;
import io.chagres.shuffle.internal.sort.Merge;
import io.chagres.shuffle.internal.sort.PageSorter;
import io.chagres.shuffle.internal.spark.Scala;
import io.chagres.sql.internal.catalyst.Metrics;
import io.chagres.sql.internal.row.RowBytes;
import io.chagres.sql.internal.row.SqlTask;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.NoSuchElementException;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.jspecify.annotations.Nullable;
import scala.collection.AbstractIterator;
import scala.collection.Iterator;

/**
 * One partition's rows in order. Generated code adds them one by one, or the first question reads them from an iterator. A row is a copy, which stays whole until the next is asked
 * for, even if the sorter spills or closes. One thread reads; any thread may close.
 */
public final class SortedRows extends AbstractIterator<InternalRow> implements Closeable {
    private static final int ROWS_BETWEEN_CHECKS = 1 << 12;

    private final SqlTask task = SqlTask.current();
    private final Spiller spiller = task.newSpiller();
    private final Metrics metrics;
    private final @Nullable UnsafeProjection keys;
    private final RowFormat format;
    private final PageSorter<RowRun> sorter;
    private @Nullable Iterator<InternalRow> unread;
    private @Nullable RowRun onlyRun;
    private @Nullable Merge<RowRun> merge;
    private RowBytes batch = new RowBytes();
    private int inBatch;
    private long count;
    private long given;
    private boolean closed;

    SortedRows(@Nullable Iterator<InternalRow> rows, RowOrder order, int fields, Metrics metrics) {
        this.unread = rows;
        this.metrics = metrics;
        keys = order.isProjected() ? order.newProjection() : null;
        format = new RowFormat(order, fields, keys);
        sorter = new PageSorter<>(task.resources(), task.memory(), spiller, format);
        TaskCompletion.closes(task.context(), this);
    }

    @Override
    public boolean hasNext() {
        if (unread != null) {
            sort(unread);
        }
        return given < count;
    }

    private void sort(Iterator<InternalRow> rows) {
        unread = null;
        try {
            while (rows.hasNext()) {
                add((UnsafeRow) rows.next());
            }
            finish();
        } catch (IOException e) {
            throw Scala.undeclared(e);
        }
    }

    public void add(UnsafeRow row) throws IOException {
        UnsafeRow key = keys == null ? null : keys.apply(row);
        long size = (long) row.getSizeInBytes() + (key == null ? 0 : key.getSizeInBytes());
        if (batch.length() + size > PageSorter.BATCH_BYTES || inBatch == sorter.batchRecords()) {
            flush();
        }
        if (key != null) {
            batch.add(key);
        }
        batch.add(row);
        inBatch++;
    }

    private void flush() throws IOException {
        task.context().killTaskIfInterrupted();
        if (inBatch > 0) {
            sorter.insert(batch.bytes(), 0, batch.length(), inBatch);
        }
        count += inBatch;
        inBatch = 0;
        batch.clear();
    }

    /** Ends the input. */
    public void finish() throws IOException {
        flush();
        batch = new RowBytes();
        List<RowRun> runs = sorter.finish();
        onlyRun = runs.size() == 1 ? runs.get(0) : null;
        merge = runs.size() > 1 ? new Merge<>(runs, format.comparator()) : null;
    }

    @Override
    public InternalRow next() {
        if (!hasNext()) {
            throw new NoSuchElementException("the sort has no more rows");
        }
        try {
            if (given % ROWS_BETWEEN_CHECKS == 0) {
                task.context().killTaskIfInterrupted();
            }
            UnsafeRow row = onlyRun != null ? onlyRun.nextRow() : nextMerged();
            if (++given == count) {
                close();
            }
            return row;
        } catch (IOException e) {
            throw Scala.undeclared(e);
        }
    }

    private UnsafeRow nextMerged() throws IOException {
        RowRun least = merge == null ? null : merge.next();
        if (least == null) {
            throw new IOException("the task has ended, and its sorted rows with it");
        }
        return least.row();
    }

    /** For an operator above that needs no more rows. */
    public void abandon() throws IOException {
        unread = null;
        count = given;
        close();
    }

    @Override
    public synchronized void close() throws IOException {
        if (!closed) {
            closed = true;
            onlyRun = null; // Spark keeps this object until the task ends, which may be many partitions later.
            merge = null;
            sorter.close();
            metrics.rows().add(given);
            metrics.add(format.sortNanos(), sorter.peakMemory(), spiller.spilledMemory());
        }
    }
}
