package io.chagres.shuffle.internal.sort;

import io.chagres.shuffle.internal.format.BlockOutput;
import io.chagres.shuffle.internal.format.Encoding;
import io.chagres.shuffle.internal.format.Payload;
import io.chagres.shuffle.internal.record.DirectRecord;
import io.chagres.shuffle.internal.record.Field;
import io.chagres.shuffle.internal.record.FieldReader;
import io.chagres.shuffle.internal.record.RecordInput;
import io.chagres.shuffle.internal.record.ValueReader;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;

/** Sorted direct records for a merge. Only the key is decoded until the record is asked for. */
final class Run implements SortedRun {
    private final RecordInput in;
    private int size;
    private int valueAt;
    private @Nullable Object key;

    Run(Payload bytes) {
        in = new RecordInput(bytes);
    }

    @Override
    public boolean advance() throws IOException {
        in.advance(size);
        if (!in.hasMore()) {
            size = 0;
            return false;
        }
        size = DirectRecord.require(in);
        valueAt = Field.end(in.bytes(), in.position(), in.limit());
        key = FieldReader.read(in.bytes(), in.position(), valueAt);
        return true;
    }

    @Override
    public @Nullable Object key() {
        return key;
    }

    /** The length of the encoded record. */
    int size() {
        return size;
    }

    Tuple2<@Nullable Object, @Nullable Object> record(ValueReader values) throws IOException {
        return new Tuple2<>(key, values.read(in.bytes(), valueAt, in.position() + size));
    }

    @Override
    public void copyTo(BlockOutput out) throws IOException {
        out.write(Encoding.DIRECT, in.bytes(), in.position(), size);
    }
}
