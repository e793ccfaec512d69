package io.chagres.sql.internal.group;

import io.chagres.shuffle.internal.format.Bytes;
import io.chagres.shuffle.internal.sort.Merge;
import io.chagres.sql.internal.row.RowBytes;
import java.io.IOException;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.jspecify.annotations.Nullable;

/** The groups of sorted spills, with each key once. For one thread. */
final class MergedGroups implements Groups {
    private final Merge<GroupRun> runs;
    private final Merger merger;
    private final RowBytes group = new RowBytes();

    private final UnsafeRow buffer;
    private final UnsafeRow later;
    private @Nullable GroupRun ahead;

    MergedGroups(Merge<GroupRun> runs, int bufferFields, Merger merger) throws IOException {
        this.runs = runs;
        this.merger = merger;
        buffer = new UnsafeRow(bufferFields);
        later = new UnsafeRow(bufferFields);
        ahead = runs.next();
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // A merger tells by the row that it returns whether it worked in place.
    public boolean advance() throws IOException {
        GroupRun run = ahead;
        if (run == null) {
            return false;
        }
        keep(run, read(run));
        while ((run = runs.next()) != null && Keys.compare(group.bytes(), 0, run.bytes(), run.at()) == 0) {
            UnsafeRow merged = merger.merge(buffer, read(run));
            if (merged != buffer) {
                keep(run, merged);
            }
        }
        ahead = run;
        return true;
    }

    private UnsafeRow read(GroupRun run) {
        RowBytes.point(later, run.bytes(), run.at() + Integer.BYTES + Bytes.getInt(run.bytes(), run.at()));
        return later;
    }

    private void keep(GroupRun run, UnsafeRow newBuffer) {
        group.clear();
        group.add(run.bytes(), run.at() + Integer.BYTES, Bytes.getInt(run.bytes(), run.at()));
        int at = group.add(newBuffer);
        RowBytes.point(buffer, group.bytes(), at);
    }

    @Override
    public byte[] bytes() {
        return group.bytes();
    }

    @Override
    public int at() {
        return 0;
    }
}
