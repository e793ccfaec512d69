package io.chagres.sql.internal.sort;

import io.chagres.shuffle.internal.format.BlockOutput;
import io.chagres.shuffle.internal.format.Bytes;
import io.chagres.shuffle.internal.format.Encoding;
import io.chagres.shuffle.internal.format.Payload;
import io.chagres.shuffle.internal.record.RecordInput;
import io.chagres.shuffle.internal.sort.SortedRun;
import io.chagres.sql.internal.row.RowBytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.jspecify.annotations.Nullable;

/** Sorted rows, one at a time. A merge compares the runs themselves, so the key is this object. */
final class RowRun implements SortedRun {
    private final RecordInput in;
    private final RowOrder order;
    private final @Nullable UnsafeProjection projection;
    private final UnsafeRow row;
    private @Nullable RowBytes projected;
    private ByteBuffer keys = ByteBuffer.allocate(0);
    private int keysAt;
    private long firstWord;
    private int size;

    RowRun(Payload bytes, RowOrder order, int fields, @Nullable UnsafeProjection projection) {
        this.in = new RecordInput(bytes);
        this.order = order;
        this.projection = projection;
        this.row = new UnsafeRow(fields);
    }

    /** Moves to the next row, which must be there, without reading its keys. */
    UnsafeRow nextRow() throws IOException {
        in.advance(size);
        in.require(Integer.BYTES);
        size = Integer.BYTES + Bytes.getInt(in.bytes(), in.position());
        in.require(size);
        RowBytes.point(row, in.bytes(), in.position());
        return row;
    }

    @Override
    public boolean advance() throws IOException {
        in.advance(size);
        size = 0;
        if (!in.hasMore()) {
            return false;
        }
        nextRow();
        if (projection == null) {
            readKeys(in.bytes(), in.position());
        } else {
            projected = projected == null ? new RowBytes() : projected;
            projected.clear();
            projected.add(projection.apply(row));
            readKeys(projected.bytes(), 0);
        }
        return true;
    }

    @SuppressWarnings({"ByteBufferBackingArray", "ReferenceEquality"}) // It wraps a whole array.
    private void readKeys(byte[] bytes, int at) {
        if (keys.array() != bytes) {
            keys = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        }
        keysAt = at + Integer.BYTES;
        firstWord = order.word(keys, keysAt, 0);
    }

    UnsafeRow row() {
        return row;
    }

    @Override
    public Object key() {
        return this;
    }

    int compareTo(RowRun other) {
        return firstWord != other.firstWord
                ? Long.compare(firstWord, other.firstWord)
                : order.compare(keys, keysAt, other.keys, other.keysAt, order.next(0, firstWord));
    }

    @Override
    public void copyTo(BlockOutput out) throws IOException {
        out.write(Encoding.DIRECT, in.bytes(), in.position(), size);
    }
}
