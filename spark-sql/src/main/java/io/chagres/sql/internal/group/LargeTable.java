package io.chagres.sql.internal.group;

import io.chagres.shuffle.internal.format.Bytes;
import io.chagres.shuffle.internal.format.Payload;
import io.chagres.shuffle.internal.resource.Spiller;
import io.chagres.shuffle.internal.resource.TaskMemory;
import io.chagres.shuffle.internal.sort.HeldRun;
import io.chagres.shuffle.internal.sort.Merge;
import io.chagres.shuffle.internal.sort.RecordPages;
import io.chagres.shuffle.internal.sort.SortedPages;
import io.chagres.shuffle.internal.sort.SpilledRuns;
import io.chagres.sql.internal.row.RowBytes;
import io.chagres.sql.internal.row.SqlTask;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/**
 * The groups of an aggregation, in memory from Spark. When Spark gives no more, it sorts them and spills, as Spark's own
 * table does. One thread builds, and only that thread may make it spill meanwhile. After that any thread may, and any
 * thread may close.
 */
final class LargeTable implements Closeable {
    private static final int FIRST_SLOTS = 1 << 10;

    private final GroupFormat format = new GroupFormat();
    private final Spiller spiller;
    private final long spillGroups;
    private final TaskMemory memory;
    private final SpilledRuns<GroupRun> spilled;
    private final int bufferFields;
    private final Merger merger;
    private final UnsafeRow earlier;
    private final UnsafeRow later;
    private final RowBytes scratch = new RowBytes();
    private volatile @Nullable Thread builder = Thread.currentThread();

    private GroupPages pages;
    /** Null while groups are only appended. */
    private @Nullable GroupIndex index;

    private boolean looksUp = true;
    /** At least twice the groups. Their memory is also what sorts a spill, so it is held even without an index. */
    private int slots;

    private long grantedForSlots;
    private @Nullable HeldRun result;

    LargeTable(SqlTask task, Spiller spiller, int bufferFields, Merger merger) {
        this.spiller = spiller;
        this.spillGroups = Math.max(task.resources().spillRecords(), 1);
        this.memory = TaskMemory.forPages(task.memory(), task.resources().offHeap(), this::spillForOthers);
        this.spilled = new SpilledRuns<>(spiller, format);
        this.bufferFields = bufferFields;
        this.merger = merger;
        this.earlier = new UnsafeRow(bufferFields);
        this.later = new UnsafeRow(bufferFields);
        this.pages = new GroupPages(format, memory);
    }

    /** The number of groups in memory. */
    synchronized int groups() {
        return pages.groups();
    }

    /** Takes a batch, and empties it. */
    synchronized void add(Batch batch) throws IOException {
        spilled.checkUsable();
        if (index != null) {
            index.prefetch(batch, pages.records());
        }
        for (int i = 0; i < batch.count(); i++) {
            add(batch.bytes(), batch.start(i), batch.start(i + 1) - batch.start(i), batch.hash(i));
        }
        batch.clear();
    }

    private void add(byte[] bytes, int at, int length, int hash) throws IOException {
        while (length > pages.records().room() || pages.groups() >= Math.min(slots / 2, spillGroups)) {
            makeRoom(length);
        }
        GroupIndex lookup = index;
        if (lookup == null) {
            pages.append(bytes, at, length, 1);
            return;
        }
        int slot = lookup.find(hash, bytes, at, pages.records());
        int pointer = lookup.pointer(slot);
        if (pointer < 0) {
            lookup.set(slot, hash, pages.append(bytes, at, length, 1));
        } else if (bufferFields > 0) {
            merge(pointer, bytes, at, hash);
        }
    }

    @SuppressWarnings({"ReferenceEquality", "ByteBufferBackingArray"}) // A page on the heap wraps a whole array.
    private void merge(int pointer, byte[] bytes, int at, int hash) throws IOException {
        ByteBuffer page = pages.records().page(pointer);
        int bufferAt = GroupFormat.bufferAt(page, RecordPages.offset(pointer));
        int size = page.getInt(bufferAt);
        if (page.hasArray()) {
            RowBytes.point(earlier, page.array(), bufferAt);
        } else {
            scratch.clear();
            scratch.add(page, bufferAt + Integer.BYTES, size);
            RowBytes.point(earlier, scratch.bytes(), 0);
        }
        int keySize = Bytes.getInt(bytes, at);
        RowBytes.point(later, bytes, at + Integer.BYTES + keySize);
        UnsafeRow merged = merger.merge(earlier, later);
        if (merged.getSizeInBytes() != size) {
            move(pointer, bytes, at, hash, merged);
        } else if (merged != earlier || !page.hasArray()) {
            int start = (int) (merged.getBaseOffset() - Platform.BYTE_ARRAY_OFFSET);
            page.put(bufferAt + Integer.BYTES, (byte[]) merged.getBaseObject(), start, size);
        }
    }

    /** Gives a group whose buffer has changed its size a new record. */
    private void move(int pointer, byte[] bytes, int at, int hash, UnsafeRow buffer) throws IOException {
        int slot = Objects.requireNonNull(index).find(hash, bytes, at, pages.records());
        scratch.clear();
        scratch.add(bytes, at + Integer.BYTES, Bytes.getInt(bytes, at));
        scratch.add(buffer);
        pages.markMoved(pointer);
        GroupIndex before = index;
        if (scratch.length() > pages.records().room()) {
            addPage(scratch.length());
        }
        if (before.equals(index)) {
            before.set(slot, hash, pages.append(scratch.bytes(), 0, scratch.length(), 1));
        } else {
            add(scratch.bytes(), 0, scratch.length(), hash); // A spill has emptied the table.
        }
    }

    private void makeRoom(int length) throws IOException {
        if (pages.groups() >= spillGroups || pages.records().isFull()) {
            spill();
        } else if (pages.groups() >= slots / 2) {
            growSlots();
        } else {
            addPage(length);
        }
    }

    private void addPage(int length) throws IOException {
        int bytes = pages.records().nextPageSize(length);
        long granted = pages.records().isFull() ? 0 : memory.request(bytes);
        if (granted == 0 && pages.records().bytes() >= TaskMemory.FLOOR) {
            spill();
        } else {
            pages.addPage(bytes, granted);
        }
    }

    private void growSlots() throws IOException {
        int more = Math.max(2 * slots, FIRST_SLOTS);
        long granted = memory.request((long) more * Long.BYTES);
        if (granted == 0 && (long) more * Long.BYTES > TaskMemory.FLOOR) {
            spill();
            return;
        }
        memory.hold(granted);
        if (looksUp) {
            GroupIndex larger = new GroupIndex(memory.newPart(), more);
            if (index != null) {
                larger.addAll(index);
            }
            dropIndex();
            index = larger;
        }
        memory.giveBack(grantedForSlots);
        grantedForSlots = granted;
        slots = more;
    }

    private void dropIndex() {
        if (index != null) {
            index.free();
            index = null;
        }
    }

    /** Empties the table, and returns its pages, whose memory is still held. */
    private GroupPages takePages() {
        dropIndex();
        memory.giveBack(grantedForSlots);
        grantedForSlots = 0;
        slots = 0;
        GroupPages taken = pages;
        pages = new GroupPages(format, memory);
        return taken;
    }

    /** From now on a key may be in the table more than once. */
    synchronized void stopLookingUp() {
        looksUp = false;
        dropIndex();
    }

    /** Adds all groups in memory anew, which merges those with equal keys. */
    synchronized void resumeLookingUp() throws IOException {
        spilled.checkUsable();
        looksUp = true;
        Payload records = takePages().drain();
        Batch batch = new Batch();
        for (GroupRun groups = new GroupRun(records); groups.advance(); ) {
            batch.add(groups.bytes(), groups.at());
            if (batch.isFull()) {
                add(batch);
            }
        }
        add(batch);
    }

    private void spill() throws IOException {
        dropIndex();
        int count = pages.groups();
        if (count > 0) {
            TaskMemory.Part sorting = memory.newPart();
            spilled.add(
                    new SortedPages(
                            format, pages.records(), sorting.allocateLongs(count), sorting.allocateLongs(count)),
                    pages.records().bytes());
            sorting.free();
        }
        takePages().free();
    }

    /** Spark holds its own lock here, which the builder may be waiting for, so no other thread may wait for the builder. */
    private long spillForOthers() throws IOException {
        Thread building = builder;
        if (building != null && !building.equals(Thread.currentThread())) {
            return 0;
        }
        synchronized (this) {
            long before = memory.held();
            if (before < TaskMemory.FLOOR) {
                return 0;
            }
            spilled.checkUsable();
            if (result == null) {
                spill();
            } else {
                result.park(before);
                memory.release();
            }
            return before - memory.held();
        }
    }

    /** Without a spill the groups come in order of arrival. */
    synchronized Groups finish() throws IOException {
        spilled.checkUsable();
        try {
            if (spilled.isEmpty()) {
                result = new HeldRun(this, spilled, takePages().drain());
                return new GroupRun(result);
            }
            spill();
            return new MergedGroups(new Merge<>(spilled.openAll(), format.comparator()), bufferFields, merger);
        } finally {
            builder = null;
        }
    }

    synchronized long peakMemory() {
        return memory.peak();
    }

    @Override
    public synchronized void close() throws IOException {
        if (!spilled.isClosed()) {
            result = null;
            takePages();
            memory.release();
            spiller.countPeak(memory.peak());
            spilled.close();
        }
    }
}
