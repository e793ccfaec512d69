package io.chagres.sql.internal.row;

import io.chagres.shuffle.internal.format.Bytes;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.Platform;

/** Rows end to end in an array that grows, each after its length in four bytes. For one thread. */
public final class RowBytes {
    private static final int LARGEST = Integer.MAX_VALUE - 16;

    private byte[] bytes = new byte[1 << 10];
    private int length;

    /** The offset after the row whose length is at {@code at}. */
    public static int end(ByteBuffer page, int at) {
        return at + Integer.BYTES + page.getInt(at);
    }

    /** Makes {@code row} the one whose length is at {@code at}, and returns the offset after it. */
    public static int point(UnsafeRow row, byte[] bytes, int at) {
        int size = Bytes.getInt(bytes, at);
        // Spark reads a row without checking bounds.
        Objects.checkFromIndexSize(at + Integer.BYTES, size, bytes.length);
        row.pointTo(bytes, (long) Platform.BYTE_ARRAY_OFFSET + at + Integer.BYTES, size);
        return at + Integer.BYTES + size;
    }

    /** Returns where the row's length is. */
    public int add(UnsafeRow row) {
        int at = reserve(row.getSizeInBytes());
        row.writeToMemory(bytes, (long) Platform.BYTE_ARRAY_OFFSET + at + Integer.BYTES);
        return at;
    }

    public int add(byte[] row, int offset, int size) {
        int at = reserve(size);
        System.arraycopy(row, offset, bytes, at + Integer.BYTES, size);
        return at;
    }

    public int add(ByteBuffer row, int offset, int size) {
        int at = reserve(size);
        row.get(offset, bytes, at + Integer.BYTES, size);
        return at;
    }

    private int reserve(int size) {
        int at = length;
        long end = (long) at + Integer.BYTES + size;
        if (end > bytes.length) {
            if (end > LARGEST) {
                throw new IllegalArgumentException(
                        "Chagres cannot hold a row of " + size + " bytes with its keys, because"
                                + " an array has at most 2 GiB. Set spark.chagres.sql.enabled=false for this query.");
            }
            bytes = Arrays.copyOf(bytes, (int) Math.max(end, Math.min(2L * bytes.length, LARGEST)));
        }
        Bytes.putInt(bytes, at, size);
        length = (int) end;
        return at;
    }

    /** It changes when a row is added. */
    public byte[] bytes() {
        return bytes;
    }

    public int length() {
        return length;
    }

    public void clear() {
        length = 0;
    }
}
