package io.chagres.sql.internal.sort;

import io.chagres.shuffle.internal.resource.Spiller;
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
 * One partition's rows in order. The first question sorts them. A row is a copy, which stays whole until the next is asked
 * for, even if the sorter spills or closes. One thread reads; any thread may close.
 */
final class SortedRows extends AbstractIterator<InternalRow> implements Closeable {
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
    private long count;
    private long given;
    private boolean closed;

    SortedRows(Iterator<InternalRow> rows, RowOrder order, int fields, Metrics metrics) {
        this.unread = rows;
        this.metrics = metrics;
        keys = order.isProjected() ? order.newProjection() : null;
        format = new RowFormat(order, fields, keys);
        sorter = new PageSorter<>(task.resources(), task.memory(), spiller, format);
        SqlTask.closeAtEnd(task.context(), this);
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
            long inserted = 0;
            RowBytes batch = new RowBytes();
            for (int added; (added = fill(batch, rows)) > 0; inserted += added) {
                task.context().killTaskIfInterrupted();
            }
            List<RowRun> runs = sorter.finish();
            onlyRun = runs.size() == 1 ? runs.get(0) : null;
            merge = runs.size() > 1 ? new Merge<>(runs, format.comparator()) : null;
            count = inserted;
        } catch (IOException e) {
            throw Scala.undeclared(e);
        }
    }

    /** Gives the sorter a batch of rows, and returns how many. */
    private int fill(RowBytes batch, Iterator<InternalRow> rows) throws IOException {
        batch.clear();
        int most = sorter.batchRecords();
        int added = 0;
        int last = 0;
        for (; added < most && batch.length() < PageSorter.BATCH_BYTES && rows.hasNext(); added++) {
            UnsafeRow row = (UnsafeRow) rows.next();
            last = batch.length();
            if (keys != null) {
                batch.add(keys.apply(row));
            }
            batch.add(row);
        }
        if (added > 1 && batch.length() > 2 * PageSorter.BATCH_BYTES) { // A large row must go alone.
            sorter.insert(batch.bytes(), 0, last, added - 1);
            sorter.insert(batch.bytes(), last, batch.length() - last, 1);
        } else if (added > 0) {
            sorter.insert(batch.bytes(), 0, batch.length(), added);
        }
        return added;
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
    void abandon() throws IOException {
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
