package io.chagres.sql.internal.group;

import io.chagres.shuffle.internal.resource.Spiller;
import io.chagres.sql.internal.row.SqlTask;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Feeds the large table in batches, and has it stop and resume looking groups up. For one thread. */
final class LargeTableWriter {
    private final Batch batch = new Batch();
    private final SqlTask task = SqlTask.current();
    private final Spiller spiller = task.newSpiller();
    private final LargeTable table;
    /** Null once the table is to look groups up for good. */
    private @Nullable BypassPolicy adaptation;

    private boolean stopped;

    LargeTableWriter(GroupLayout layout, long rowsBefore) {
        table = new LargeTable(task, spiller, layout.bufferFields(), layout.newMerger());
        adaptation = layout.mayRepeatKeys() ? new BypassPolicy(rowsBefore) : null;
    }

    /** A batch with room for a group. */
    Batch batch() throws IOException {
        if (batch.isFull()) {
            flush(false);
        }
        return batch;
    }

    private void flush(boolean isLast) throws IOException {
        task.context().killTaskIfInterrupted();
        BypassPolicy watching = adaptation;
        if (watching != null) {
            watching.see(batch);
        }
        table.add(batch);
        if (watching == null || !(isLast || watching.isTimeToCheck())) {
            return;
        }
        if (!stopped) {
            stopped = watching.shouldStop(table.groups());
            if (stopped) {
                table.stopLookingUp();
            } else {
                adaptation = null;
            }
        } else if (watching.shouldResume()) {
            adaptation = null;
            table.resumeLookingUp();
        }
    }

    Groups finish() throws IOException {
        flush(true);
        return table.finish();
    }

    LargeTable table() {
        return table;
    }

    long spilledMemory() {
        return spiller.spilledMemory();
    }
}
