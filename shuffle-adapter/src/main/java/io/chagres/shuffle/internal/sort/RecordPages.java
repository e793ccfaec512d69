package io.chagres.shuffle.internal.sort;

import io.chagres.shuffle.internal.resource.TaskMemory;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/**
 * Records, whole and in order of arrival, in pages. A pointer is a page number and an offset in one int, so a smaller
 * pointer means an earlier record. For one thread at a time.
 */
public final class RecordPages {
    /** What a page needs beyond its records: a word is read whole, even from the end of the last key. */
    public static final int SLACK = Long.BYTES;

    private static final int OFFSET_BITS = 20;
    private static final int OFFSET_MASK = (1 << OFFSET_BITS) - 1;
    private static final int MAX_PAGES = 1 << (31 - OFFSET_BITS);
    private static final int MAX_RECORDS = 63 << 20;

    private final RecordFormat<?> format;
    private ByteBuffer[] pages = new ByteBuffer[4];
    /** The same pages, if they are on the heap. */
    private byte[][] arrays = new byte[0][];

    private int[] ends = new int[4];
    private int pageCount;
    private int room;
    private int count;
    private long bytes;
    private long capacity;

    @SuppressWarnings("unused") // Keeps the compiler from dropping the loads in prefetch.
    private int touched;

    public RecordPages(RecordFormat<?> format) {
        this.format = format;
    }

    /** Whether pointers, or the arrays that sort them, have reached their limit. That takes 2 GiB or 66 million records. */
    public boolean isFull() {
        return pageCount == MAX_PAGES || count >= MAX_RECORDS;
    }

    /** The size for a new page that is to take so many bytes next. A larger record gets a page to itself. */
    public int nextPageSize(int length) {
        return Math.max(TaskMemory.nextPageSize(capacity, 0), length + SLACK);
    }

    public void addPage(ByteBuffer page) {
        if (pageCount == pages.length) {
            pages = Arrays.copyOf(pages, 2 * pageCount);
            ends = Arrays.copyOf(ends, 2 * pageCount);
        }
        if (page.hasArray() && page.arrayOffset() == 0) {
            arrays = arrays.length == pages.length ? arrays : Arrays.copyOf(arrays, pages.length);
            arrays[pageCount] = page.array();
        }
        pages[pageCount++] = page.order(format.byteOrder());
        capacity += page.capacity();
        room = page.capacity() - SLACK;
    }

    /** The bytes that the last page can still take. */
    public int room() {
        return room;
    }

    /** Adds whole records that fit the {@link #room}, and returns the pointer of the first. Several have under 1 MiB. */
    public int append(byte[] from, int offset, int length, int records) {
        int number = pageCount - 1;
        int at = ends[number];
        pages[number].put(at, from, offset, length);
        ends[number] = at + length;
        room -= length;
        bytes += length;
        count += records;
        return number << OFFSET_BITS | at;
    }

    public int count() {
        return count;
    }

    public long bytes() {
        return bytes;
    }

    /** Gives each record's pointer, in order of arrival. */
    public void forEach(IntConsumer action) {
        for (int number = 0; number < pageCount; number++) {
            ByteBuffer page = pages[number];
            for (int at = 0, end = ends[number]; at < end; at = format.end(page, at)) {
                action.accept(number << OFFSET_BITS | at);
            }
        }
    }

    /** Each page from its start to the end of its records. */
    public List<ByteBuffer> filledPages() {
        return IntStream.range(0, pageCount)
                .mapToObj(number -> pages[number].slice(0, ends[number]))
                .toList();
    }

    public ByteBuffer page(int pointer) {
        return pages[pointer >>> OFFSET_BITS];
    }

    public static int offset(int pointer) {
        return pointer & OFFSET_MASK;
    }

    /**
     * Touches the start of each record in a range of pointers, and up to 128 bytes after it. In sorted order each record
     * is a cache miss; a loop this short lets the processor wait for many of them at once.
     */
    public void prefetch(LongBuffer pointers, int from, int to) {
        prefetch(pointers, from, to, (int) Math.min(bytes / Math.max(count, 1), 128));
    }

    void prefetch(LongBuffer pointers, int from, int to, int span) {
        if (arrays.length == 0) {
            prefetchBuffers(pointers, from, to, span);
            return;
        }
        int sum = 0;
        for (int i = from; i < to; i++) {
            int pointer = (int) pointers.get(i);
            byte[] page = arrays[pointer >>> OFFSET_BITS];
            int first = offset(pointer);
            int last = Math.min(first + span, page.length - 1);
            sum += page[first] + page[(first + last) >>> 1] + page[last];
        }
        touched = sum;
    }

    /** A buffer's checks take several times the instructions, and so fewer misses are waited for at once. */
    private void prefetchBuffers(LongBuffer pointers, int from, int to, int span) {
        int sum = 0;
        for (int i = from; i < to; i++) {
            int pointer = (int) pointers.get(i);
            ByteBuffer page = page(pointer);
            int first = offset(pointer);
            int last = Math.min(first + span, page.capacity() - 1);
            sum += page.get(first) + page.get((first + last) >>> 1) + page.get(last);
        }
        touched = sum;
    }
}
