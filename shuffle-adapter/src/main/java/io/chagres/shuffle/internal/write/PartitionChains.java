package io.chagres.shuffle.internal.write;

import io.chagres.shuffle.internal.format.BlockOutput;
import io.chagres.shuffle.internal.format.Encoding;
import io.chagres.shuffle.internal.record.Batch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/**
 * Each partition's bytes, as a chain of chunks carved from shared pages. A partition's chunks double in
 * size, so many small partitions waste little and large ones are copied in long strides. Nothing is ever
 * sorted. For one thread at a time.
 *
 * <p>A pointer is a page number and an offset in one int. A chunk is its size, a pointer to the next, and
 * its bytes.
 */
final class PartitionChains {
    private static final int OFFSET_BITS = 20;
    private static final int OFFSET_MASK = (1 << OFFSET_BITS) - 1;
    private static final int MAX_PAGES = 1 << (31 - OFFSET_BITS);
    private static final int CHUNK_HEADER = 8;
    private static final int FIRST_CHUNK = 128;
    private static final int LARGEST_CHUNK = 32 << 10;
    private static final int NONE = -1;

    private final int[] heads;
    private final int[] tails;
    private final int[] cursors;
    private final int[] rooms;
    private ByteBuffer[] pages = new ByteBuffer[8];
    private int pageCount;
    private int carved;
    private int pageRoom;
    private long bytes;

    @SuppressWarnings("unused") // Keeps the compiler from dropping the loads in prefetch.
    private int touched;

    PartitionChains(int partitions) {
        heads = new int[partitions];
        tails = new int[partitions];
        cursors = new int[partitions];
        rooms = new int[partitions];
        Arrays.fill(heads, NONE);
    }

    boolean canAddPage() {
        return pageCount < MAX_PAGES;
    }

    void addPage(ByteBuffer page) {
        if (pageCount == pages.length) {
            pages = Arrays.copyOf(pages, 2 * pageCount);
        }
        carved = pageCount << OFFSET_BITS;
        pageRoom = page.capacity();
        pages[pageCount++] = page;
    }

    /** Appends the bytes from {@code start} to {@code end}. Returns how far it got. If that is before the end, add a page. */
    int append(int partition, byte[] from, int start, int end) {
        int at = start;
        while (at < end && (rooms[partition] > 0 || grow(partition, end - at))) {
            int step = Math.min(end - at, rooms[partition]);
            int cursor = cursors[partition];
            page(cursor).put(cursor & OFFSET_MASK, from, at, step);
            cursors[partition] = cursor + step;
            rooms[partition] -= step;
            at += step;
        }
        bytes += at - start;
        return at;
    }

    /** Appends as much of a buffer as fits, and moves its position past that. */
    void append(int partition, ByteBuffer from) {
        while (from.hasRemaining() && (rooms[partition] > 0 || grow(partition, from.remaining()))) {
            int step = Math.min(from.remaining(), rooms[partition]);
            int cursor = cursors[partition];
            page(cursor).put(cursor & OFFSET_MASK, from, from.position(), step);
            from.position(from.position() + step);
            cursors[partition] = cursor + step;
            rooms[partition] -= step;
            bytes += step;
        }
    }

    /** Loads where the batch will go. Each place is a cache miss, and a loop this short waits for many of them at once. */
    void prefetch(Batch batch) {
        int sum = 0;
        for (int piece = 0; piece < batch.pieces(); piece++) {
            int partition = batch.partition(piece);
            int reach = Math.min(batch.end(piece) - batch.start(piece), rooms[partition] - 1);
            if (reach > 0) {
                ByteBuffer page = page(cursors[partition]);
                int at = cursors[partition] & OFFSET_MASK;
                sum += page.get(at + reach / 2) + page.get(at + reach);
            }
        }
        touched = sum;
    }

    private boolean grow(int partition, int wanted) {
        if (pageRoom < FIRST_CHUNK) {
            return false;
        }
        int size = Math.max(FIRST_CHUNK, CHUNK_HEADER + wanted);
        if (heads[partition] == NONE) {
            heads[partition] = carved;
        } else {
            int tail = tails[partition];
            size = Math.max(size, 2 * getInt(tail));
            setInt(tail + 4, carved);
        }
        size = Math.min(size, Math.min(LARGEST_CHUNK, pageRoom));
        setInt(carved, size);
        tails[partition] = carved;
        cursors[partition] = carved + CHUNK_HEADER;
        rooms[partition] = size - CHUNK_HEADER;
        carved += size;
        pageRoom -= size;
        return true;
    }

    void writeTo(int partition, Encoding encoding, BlockOutput out) throws IOException {
        for (int chunk = heads[partition]; chunk != NONE; ) {
            boolean last = chunk == tails[partition];
            int length = getInt(chunk) - CHUNK_HEADER - (last ? rooms[partition] : 0);
            out.write(encoding, page(chunk), (chunk & OFFSET_MASK) + CHUNK_HEADER, length);
            chunk = last ? NONE : getInt(chunk + 4);
        }
    }

    long bytes() {
        return bytes;
    }

    List<ByteBuffer> pages() {
        return Arrays.asList(pages).subList(0, pageCount);
    }

    /** Forgets all bytes and pages. */
    void clear() {
        Arrays.fill(heads, NONE);
        Arrays.fill(rooms, 0);
        pages = new ByteBuffer[8];
        pageCount = 0;
        pageRoom = 0;
        bytes = 0;
    }

    private ByteBuffer page(int pointer) {
        return pages[pointer >>> OFFSET_BITS];
    }

    private int getInt(int pointer) {
        return page(pointer).getInt(pointer & OFFSET_MASK);
    }

    private void setInt(int pointer, int value) {
        page(pointer).putInt(pointer & OFFSET_MASK, value);
    }
}
