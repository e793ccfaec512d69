package io.chagres.shuffle.internal.combine;

import io.chagres.shuffle.internal.format.Bytes;
import io.chagres.shuffle.internal.record.Field;
import io.chagres.shuffle.internal.record.FieldReader;
import io.chagres.shuffle.internal.record.FieldWriter;
import io.chagres.shuffle.internal.resource.TaskMemory;
import io.chagres.shuffle.internal.sort.DigitSort;
import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.Objects;
import org.apache.spark.Aggregator;
import org.jspecify.annotations.Nullable;
import scala.Product2;
import scala.Tuple2;
import scala.runtime.Statics;

/**
 * A hash table from keys to their combined values, which holds neither as an object where it need not. Millions of keys
 * then cost the collector nothing, and a look-up touches two cache lines. For one thread at a time.
 *
 * <p>A slot is a key's hash and a pointer to its entry, which is a page number and an offset in one int. An entry is the
 * key's partition and {@code hashCode}, the kind of its value, eight bytes for that value, and the key as a {@link Field}. A key or value that
 * has no such form is in an array of objects, and the entry has its index.
 */
final class CombineTable {
    private static final int OFFSET_BITS = 20;
    private static final int OFFSET_MASK = (1 << OFFSET_BITS) - 1;
    private static final int MAX_PAGES = (1 << (31 - OFFSET_BITS)) - 1;
    private static final int MAX_ENTRIES = 1 << 27;
    private static final int LONGEST_KEY = 1 << 10;

    private static final int HASH_CODE_AT = 4;
    private static final int KIND_AT = 8;
    private static final int VALUE_AT = 9;
    private static final int KEY_AT = 17;

    private static final byte NULL = 0;
    private static final byte LONG = 1;
    private static final byte INT = 2;
    private static final byte DOUBLE = 3;
    private static final byte OBJECT = 4;

    /** In place of a key's tag, and followed by an index. */
    private static final byte OBJECT_KEY = Field.UNUSED;

    private final Aggregator<@Nullable Object, @Nullable Object, @Nullable Object> aggregator;
    private final Partitions partitions;
    private final TaskMemory memory;
    private final FieldWriter keys;
    private final byte[] probe = new byte[LONGEST_KEY + Field.SLACK];
    private final SampledObjects objects = new SampledObjects();

    /** At most half full, so the other half can be the scratch space of a sort. */
    private long[] slots = new long[64];

    private byte[][] pages = new byte[4][];
    private int pageCount;
    private int pageEnd;
    private long pageBytes;
    private int count;

    @SuppressWarnings("unused") // Keeps the compiler from dropping the loads in prefetch.
    private long touched;

    CombineTable(
            Aggregator<@Nullable Object, @Nullable Object, @Nullable Object> aggregator,
            Partitions partitions,
            int directTypes,
            TaskMemory memory) {
        this.aggregator = aggregator;
        this.partitions = partitions;
        this.memory = memory;
        this.keys = new FieldWriter(directTypes, false);
    }

    /** Never 0, so that no slot in use is 0. The high bits pick the slot. */
    static int hash(int partition, @Nullable Object key) {
        int hash = (Statics.anyHash(key) + partition * 0x01000193)
                * 0x9E3779B9; // Scala's, which is the same for 1, 1L and 1.0.
        return (hash ^ hash >>> 15) * 0x85EBCA6B | 1;
    }

    /** The size of a key that the table can hold as bytes, or -1. An array is equal only to itself, so it cannot. */
    static int measure(FieldWriter keys, @Nullable Object key) {
        int size = keys.measure(key);
        return size < 0 || size > LONGEST_KEY || keys.holdsArray() ? -1 : size;
    }

    int count() {
        return count;
    }

    boolean isFull() {
        return pageCount >= MAX_PAGES || count >= MAX_ENTRIES;
    }

    /** An estimate of the most heap that the table takes while {@code moreKeys} further keys are added. */
    long footprint(int moreKeys) {
        boolean willGrow = count + moreKeys > slots.length / 2;
        return pageBytes + (willGrow ? 3L : 1L) * Long.BYTES * slots.length + objects.estimate();
    }

    /** Loads the slots and entries of some hashes. Each is a cache miss, and loops this short wait for many at once. */
    void prefetch(int[] hashes, int length) {
        long sum = 0;
        for (int i = 0; i < length; i++) {
            sum += slots[home(hashes[i])];
        }
        for (int i = 0; i < length; i++) {
            int pointer = (int) slots[home(hashes[i])];
            sum += pointer == 0 ? 0 : page(pointer)[(pointer & OFFSET_MASK) + KEY_AT];
        }
        touched = sum;
    }

    private int home(int hash) {
        return hash >>> (Integer.numberOfLeadingZeros(slots.length) + 1);
    }

    /** As in Spark, a key has an entry for each partition that the partitioner has given it. */
    void insert(int partition, @Nullable Object key, int hash, @Nullable Object value) {
        int size = measure(keys, key);
        if (size >= 0) {
            keys.write(probe, 0);
        }
        int mask = slots.length - 1;
        int index = home(hash);
        for (long slot; (slot = slots[index]) != 0; index = (index + 1) & mask) {
            if ((int) (slot >>> 32) == hash) {
                byte[] page = page((int) slot);
                int at = (int) slot & OFFSET_MASK;
                if (Bytes.getInt(page, at) == partition && holds(page, at, key, size)) {
                    store(page, at, aggregator.mergeValue().apply(value(page, at), value));
                    return;
                }
            }
        }
        slots[index] = (long) hash << 32
                | add(partition, key, size, aggregator.createCombiner().apply(value));
        if (++count > slots.length / 2 - 1) {
            grow();
        }
    }

    /** Equal tuples or numbers may have different bytes, so those are decoded and compared as Spark compares them. */
    private boolean holds(byte[] page, int at, @Nullable Object key, int size) {
        if (size >= 0 && Field.equalsByBytes(probe[0] & 0xFF)) {
            int keyAt = at + KEY_AT;
            if (keyAt + size <= page.length && Arrays.equals(page, keyAt, keyAt + size, probe, 0, size)) {
                return true;
            }
        }
        return partitions.isSameKey(key, key(page, at));
    }

    private int add(int partition, @Nullable Object key, int directSize, @Nullable Object value) {
        int size = directSize;
        if (size < 0) {
            probe[0] = OBJECT_KEY;
            Bytes.putInt(probe, 1, objects.add(key));
            size = 1 + Integer.BYTES;
        }
        if (pageCount == 0 || pageEnd + KEY_AT + size > pages[pageCount - 1].length) {
            addPage();
        }
        byte[] page = pages[pageCount - 1];
        int at = pageEnd;
        pageEnd += KEY_AT + size;
        Bytes.putInt(page, at, partition);
        Bytes.putInt(page, at + HASH_CODE_AT, Objects.hashCode(key));
        page[at + KIND_AT] = NULL;
        store(page, at, value);
        System.arraycopy(probe, 0, page, at + KEY_AT, size);
        return (pageCount - 1) << OFFSET_BITS | at;
    }

    private void addPage() {
        if (pageCount == pages.length) {
            pages = Arrays.copyOf(pages, 2 * pageCount);
        }
        pages[pageCount] = memory.heapPage(TaskMemory.nextPageSize(pageBytes, 0));
        pageBytes += pages[pageCount++].length;
        pageEnd = 0;
    }

    private void grow() {
        long[] old = slots;
        slots = new long[2 * old.length];
        int mask = slots.length - 1;
        for (long slot : old) {
            if (slot != 0) {
                int index = home((int) (slot >>> 32));
                while (slots[index] != 0) {
                    index = (index + 1) & mask;
                }
                slots[index] = slot;
            }
        }
    }

    private void store(byte[] page, int at, @Nullable Object value) {
        if (page[at + KIND_AT] == OBJECT) {
            objects.set(Bytes.getInt(page, at + VALUE_AT), value);
        } else if (value instanceof Long number) {
            store(page, at, LONG, number);
        } else if (value instanceof Integer number) {
            store(page, at, INT, number);
        } else if (value instanceof Double number) {
            store(page, at, DOUBLE, Double.doubleToRawLongBits(number));
        } else if (value == null) {
            page[at + KIND_AT] = NULL;
        } else {
            store(page, at, OBJECT, objects.add(value));
        }
    }

    private static void store(byte[] page, int at, byte kind, long bits) {
        page[at + KIND_AT] = kind;
        Bytes.putLong(page, at + VALUE_AT, bits);
    }

    private @Nullable Object value(byte[] page, int at) {
        long bits = Bytes.getLong(page, at + VALUE_AT);
        return switch (page[at + KIND_AT]) {
            case LONG -> Long.valueOf(bits);
            case INT -> Integer.valueOf((int) bits);
            case DOUBLE -> Double.valueOf(Double.longBitsToDouble(bits));
            case OBJECT -> objects.get((int) bits);
            default -> null;
        };
    }

    private @Nullable Object key(byte[] page, int at) {
        int keyAt = at + KEY_AT;
        return page[keyAt] == OBJECT_KEY
                ? objects.get(Bytes.getInt(page, keyAt + 1))
                : FieldReader.read(page, keyAt, Field.end(page, keyAt, page.length));
    }

    private byte[] page(int pointer) {
        return pages[pointer >>> OFFSET_BITS];
    }

    /**
     * Ends insertion, and orders the entries by partition and {@code hashCode}, as Spark's maps do. Similar keys then lie
     * together and compress well, and runs can be merged. Without {@code byKey} they stay in order of arrival.
     */
    void sort(boolean byKey) {
        int next = 0;
        for (long slot : slots) {
            if (slot != 0) {
                slots[next++] = slot << 32 | (int) slot;
            }
        }
        DigitSort sort = new DigitSort(
                LongBuffer.wrap(slots, 0, count).slice(),
                LongBuffer.wrap(slots, count, count).slice());
        if (!byKey) {
            sort.sort(0, count, OFFSET_BITS + bits(pageCount));
            return;
        }
        rankBy(HASH_CODE_AT, Integer.MIN_VALUE);
        sort.sort(0, count, Integer.SIZE);
        if (partitions.count() > 1) {
            rankBy(0, 0);
            sort.sort(0, count, bits(partitions.count()));
        }
    }

    /** Puts an int of each entry into the high half of its slot. {@code flip} makes it compare unsigned. */
    private void rankBy(int fieldAt, int flip) {
        for (int i = 0; i < count; i++) {
            int pointer = (int) slots[i];
            slots[i] = (long) (Bytes.getInt(page(pointer), (pointer & OFFSET_MASK) + fieldAt) ^ flip) << 32 | pointer;
        }
    }

    /** The number of bits that the values below {@code end} need. */
    private static int bits(int end) {
        return Integer.SIZE - Integer.numberOfLeadingZeros(Math.max(end - 1, 0));
    }

    /** The partition of the entry at this place in the sorted order. */
    int partition(int place) {
        int pointer = (int) slots[place];
        return Bytes.getInt(page(pointer), pointer & OFFSET_MASK);
    }

    /** Loads some entries of the sorted order, as {@link #prefetch(int[], int)} does. */
    void prefetch(int from, int to) {
        long sum = 0;
        for (int place = from; place < to; place++) {
            int pointer = (int) slots[place];
            sum += page(pointer)[(pointer & OFFSET_MASK) + KEY_AT];
        }
        touched = sum;
    }

    /** Gives an entry of the sorted order, and lets go of its value. */
    Product2<@Nullable Object, @Nullable Object> remove(int place) {
        int pointer = (int) slots[place];
        byte[] page = page(pointer);
        int at = pointer & OFFSET_MASK;
        Object value = value(page, at);
        store(page, at, null);
        return new Tuple2<>(key(page, at), value);
    }
}
