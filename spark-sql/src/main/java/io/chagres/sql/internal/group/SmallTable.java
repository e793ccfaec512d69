package io.chagres.sql.internal.group;

import io.chagres.shuffle.internal.format.Bytes;
import io.chagres.shuffle.internal.format.Payload;
import io.chagres.shuffle.internal.resource.TaskMemory;
import io.chagres.sql.internal.row.RowBytes;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.memory.TaskMemoryManager;

/** The groups of an aggregation while they fit the processor's cache. It is on the heap, and never spills. For one thread. */
final class SmallTable {
    /** What a byte of records takes at most, with the room for more and the slots. */
    private static final int OVERHEAD = 3;

    private final TaskMemory memory;
    private final int mostBytes;

    private final RowBytes records = new RowBytes();
    /** A record's offset plus one, or 0. At most a quarter are used, so that most searches take one step. */
    private int[] slots = new int[64];

    private int count;
    private int allowedBytes;

    SmallTable(TaskMemoryManager manager, int mostBytes) {
        this.memory = TaskMemory.onHeap(manager, () -> 0);
        this.mostBytes = mostBytes;
        this.allowedBytes = Math.min(TaskMemory.FLOOR / 2, mostBytes);
    }

    /** The offset of the record with this key, or -1. */
    int find(byte[] key, int size, int hash) {
        int mask = slots.length - 1;
        for (int slot = hash & mask; ; slot = (slot + 1) & mask) {
            int record = slots[slot] - 1;
            if (record < 0 || Keys.isKeyOf(records.bytes(), record, key, size)) {
                return record;
            }
        }
    }

    /** Adds a group, and returns its offset, or -1 if the table is full. */
    int add(byte[] key, int size, int hash, byte[] buffer) {
        if ((long) records.length() + 2 * Integer.BYTES + size + buffer.length > allowedBytes
                && !allowMore(size + (long) buffer.length)) {
            return -1;
        }
        if (++count > slots.length / 4) {
            int[] old = slots;
            slots = new int[2 * old.length];
            IntStream.of(old).filter(used -> used > 0).forEach(used -> place(used - 1, hashOf(used - 1)));
        }
        int record = records.add(key, 0, size);
        records.add(buffer, 0, buffer.length);
        place(record, hash);
        return record;
    }

    /** Doubles the room, if that is enough and Spark grants it. */
    private boolean allowMore(long groupBytes) {
        boolean worthAsking = allowedBytes <= mostBytes / 2 && groupBytes < allowedBytes / 2;
        long granted = worthAsking ? memory.request((long) OVERHEAD * allowedBytes) : 0;
        synchronized (memory) {
            memory.hold(granted);
        }
        allowedBytes *= granted > 0 ? 2 : 1;
        return granted > 0;
    }

    /** Any thread may call. */
    void release() {
        synchronized (memory) {
            memory.release();
        }
    }

    private int hashOf(int record) {
        return Keys.hash(records.bytes(), record + Integer.BYTES, Bytes.getInt(records.bytes(), record));
    }

    private void place(int record, int hash) {
        int slot = hash & (slots.length - 1);
        while (slots[slot] != 0) {
            slot = (slot + 1) & (slots.length - 1);
        }
        slots[slot] = record + 1;
    }

    byte[] bytes() {
        return records.bytes();
    }

    int count() {
        return count;
    }

    long memory() {
        return records.bytes().length + (long) slots.length * Integer.BYTES;
    }

    /** The groups in order of arrival. */
    Payload read() {
        return new PagesInOrder(List.of(ByteBuffer.wrap(records.bytes(), 0, records.length())), page -> {});
    }
}
