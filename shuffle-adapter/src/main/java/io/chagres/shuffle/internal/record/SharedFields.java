package io.chagres.shuffle.internal.record;

import java.lang.reflect.Array;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import scala.Product;

/**
 * Finds long strings and arrays that a partition's records share. Java's stream writes such an object once, and the
 * reducer gets it once, where direct records would each have a copy. It keeps only hashes, so no object stays on the heap
 * for its sake. For one thread.
 */
final class SharedFields {
    /** In bytes. A codec removes the copies of shorter ones about as well. */
    static final int LONG = 112;

    /** Spark's stream forgets its objects after so many records. */
    private static final int REMEMBERED = 50;

    private static final int SLOTS = 1 << 12;

    private final long[] marks = new long[SLOTS];
    private final int[] seenAt = new int[SLOTS];
    private final int[] records = new int[SLOTS];

    /** An array that comes again may be a buffer with new contents, so from then on contents count too. */
    private boolean hashesContents;

    private long repeatedBytes;

    /** Takes a direct record, and returns about how many bytes of all records so far a stream would have saved. */
    long add(int partition, @Nullable Object key, @Nullable Object value) {
        int now = ++records[partition & (SLOTS - 1)];
        visit(partition, now, key, 0);
        visit(partition, now, value, 0);
        return repeatedBytes;
    }

    /** Notes a further object of about so many bytes, in the record that is added next. */
    void addObject(int partition, Object field, long bytes) {
        see(partition, records[partition & (SLOTS - 1)] + 1, field, bytes);
    }

    private void visit(int partition, int now, @Nullable Object field, int depth) {
        if (field instanceof String text) {
            see(partition, now, text, text.length());
        } else if (field != null && field.getClass().isArray() && !(field instanceof Object[])) {
            see(partition, now, field, (long) Array.getLength(field) * elementBytes(field));
        } else if (depth < CompositeWriter.DEEPEST
                && field instanceof Product tuple
                && Tuples.tag(field.getClass()) >= 0) {
            for (int i = 0; i < tuple.productArity(); i++) {
                visit(partition, now, tuple.productElement(i), depth + 1);
            }
        }
    }

    private static int elementBytes(Object array) {
        if (array instanceof byte[] || array instanceof boolean[]) {
            return 1;
        } else if (array instanceof short[] || array instanceof char[]) {
            return Short.BYTES;
        }
        return array instanceof int[] || array instanceof float[] ? Integer.BYTES : Long.BYTES;
    }

    private void see(int partition, int now, Object field, long bytes) {
        if (bytes < LONG) {
            return;
        }
        int identity = System.identityHashCode(field) + partition * 0x9E3779B9;
        int slot = identity & (SLOTS - 1);
        boolean again = (int) marks[slot] == identity && now - seenAt[slot] < REMEMBERED;
        boolean isArray = field.getClass().isArray();
        hashesContents |= again && isArray;
        long contents = hashesContents && isArray ? Arrays.deepHashCode(new Object[] {field}) : 0;
        long mark = contents << 32 | Integer.toUnsignedLong(identity);
        if (again && marks[slot] == mark) {
            repeatedBytes += bytes;
        }
        marks[slot] = mark;
        seenAt[slot] = now;
    }
}
