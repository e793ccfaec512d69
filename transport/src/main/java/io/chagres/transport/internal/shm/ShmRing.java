package io.chagres.transport.internal.shm;

import io.chagres.transport.internal.link.Wire;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import java.net.ProtocolException;

/**
 * One direction of a lane in shared memory, of which each process uses one end, one thread at a time.
 *
 * <p>The writer publishes <em>cells</em> of one cache line: a word, and up to 56 bytes. So a short message costs its
 * reader one cache miss. The word holds the cell's serial number, the count of those bytes, and the count of further
 * bytes that lie next in a circular buffer. The peer can change all of this at any time, so each number is read once and
 * checked.
 */
final class ShmRing {
    /** Three words, far enough apart that no prefetcher fetches one along with another. */
    static final int COUNTER_BYTES = 3 * 128;

    /** Where an end says that it sleeps, and wants the doorbell rung. */
    static final int READER = 128;

    static final int WRITER = 256;

    /** Where the reader says how many cells and buffer bytes it has finished with. */
    private static final int CONSUMED = 0;

    /** Where the writer says that the range whose address it published last is no longer to be trusted. */
    private static final int WITHDRAWN = CONSUMED + Long.BYTES;

    /** Where the reader says that it wants long ranges through the buffer, and not by their address. */
    private static final int WANTS_BYTES = WITHDRAWN + Long.BYTES;

    /** In place of a count of bytes in the cell: it holds the address of the further bytes, in the writer's memory. */
    private static final int ADDRESS = 0xff;

    private static final int LINE = 64;
    private static final int INLINE = LINE - Long.BYTES;
    private static final int BYTES_PER_CELL = 512;
    private static final int FEWEST_CELLS = 32;

    /**
     * Without a fence, a reader may miss a writer that is just going to sleep. A writer that waits for a cell has filled the
     * whole ring, so it is enough to wake it a few cells later, and most short messages are spared the fence.
     */
    private static final int CELLS_PER_FENCE = 8;

    /** Short enough that the reader starts while the writer still copies. */
    private static final int LARGEST_PIECE = 32 << 10;

    private static final VarHandle WORD = ValueLayout.JAVA_LONG.varHandle();

    final int number;
    private final MemorySegment counters;
    private final MemorySegment memory;
    private final int size;
    private final int cells;

    /** This end's count of finished cells and buffer bytes. Both wrap around. */
    private int cell;

    private int position;

    /** The writer's last sight of the reader's counts. */
    private int cellsConsumed;

    private int bytesConsumed;

    /** How much of the current cell this end has written or read. */
    private int done;

    /** What the cell that is being read holds. */
    private int inline;

    private int total;
    private boolean byAddress;
    private long address;

    ShmRing(int number, MemorySegment counters, MemorySegment memory, int size) {
        this.number = number;
        this.counters = counters;
        this.memory = memory;
        this.size = size;
        this.cells = cells(size);
    }

    private static int cells(int size) {
        return Math.max(FEWEST_CELLS, size / BYTES_PER_CELL);
    }

    static long bytes(int size) {
        return size + (long) cells(size) * LINE;
    }

    private long cellOffset() {
        return size + (long) (cell & (cells - 1)) * LINE;
    }

    private static int wholeLines(int bytes) {
        return (bytes + LINE - 1) & -LINE;
    }

    /** Takes up to {@code length} bytes. Few enough for the open cell stay unpublished. */
    long write(MemorySegment source, long offset, long length) throws ProtocolException {
        if (length <= INLINE - done) {
            if (!hasCell()) {
                return 0;
            }
            MemorySegment.copy(source, offset, memory, cellOffset() + Long.BYTES + done, length);
            done += (int) length;
            return length;
        }
        int at = position & (size - 1);
        int count = (int) Math.min(length, Math.min(size - at, Math.min(size / 4, LARGEST_PIECE)));
        if (room() < count) {
            refresh();
            count = Math.min(count, room());
        }
        if (count == 0 || !hasCell()) {
            return 0;
        }
        MemorySegment.copy(source, offset, memory, at, count);
        publish(count);
        return count;
    }

    /** Publishes a cell that holds a length and so many bytes, if they fit and one is free. */
    boolean writeMessage(MemorySegment source, long offset, long length) throws ProtocolException {
        if (length > INLINE - Long.BYTES || done > 0 || !hasCell()) {
            return false;
        }
        long at = cellOffset() + Long.BYTES;
        MemorySegment.copy(source, offset, memory, at + Long.BYTES, length);
        memory.set(Wire.LONG, at, length);
        done = Long.BYTES + (int) length;
        publish(0);
        return true;
    }

    /** After {@link #isReadable}: takes a cell of {@link #writeMessage} and returns its length, or returns -1. */
    int readMessage(MemorySegment destination, long offset, long capacity) {
        long at = cellOffset() + Long.BYTES;
        int length = total - Long.BYTES;
        if (byAddress
                || done > 0
                || inline != total
                || length < 0
                || length > capacity
                || memory.get(Wire.LONG, at) != length) {
            return -1;
        }
        MemorySegment.copy(memory, at + Long.BYTES, destination, offset, length);
        skip(total);
        return length;
    }

    /** Whether bytes have been taken that the reader cannot yet see. */
    boolean holdsBytes() {
        return done > 0;
    }

    void publish(int buffered) {
        WORD.setVolatile(memory, cellOffset(), (cell + 1L) << 32 | (long) done << 24 | buffered);
        cell++;
        byAddress = false;
        position += wholeLines(buffered);
        done = 0;
    }

    /** The ring is then not writable until the reader has finished with it. Returns false if it has no free cell. */
    boolean publishAddress(long start, int length) throws ProtocolException {
        if (!hasCell()) {
            return false;
        }
        memory.set(ValueLayout.JAVA_LONG, cellOffset() + Long.BYTES, start);
        WORD.setVolatile(memory, cellOffset(), (cell + 1L) << 32 | (long) ADDRESS << 24 | length);
        cell++;
        byAddress = true;
        return true;
    }

    void wantBytes(boolean wanted) {
        WORD.setOpaque(counters, (long) WANTS_BYTES, wanted ? 1L : 0L);
    }

    boolean wantsBytes() {
        return (long) WORD.getOpaque(counters, (long) WANTS_BYTES) != 0;
    }

    void withdraw() {
        WORD.setVolatile(counters, (long) WITHDRAWN, 1L);
    }

    /** Asked after a copy, it tells whether the writer may have reused its memory during it. */
    boolean isWithdrawn() {
        VarHandle.fullFence();
        return (long) WORD.getVolatile(counters, (long) WITHDRAWN) != 0;
    }

    boolean isWritable() throws ProtocolException {
        refresh();
        if (byAddress) {
            return cell == cellsConsumed;
        }
        return room() > 0 && hasCell();
    }

    private int room() {
        return size - (position - bytesConsumed);
    }

    private boolean hasCell() throws ProtocolException {
        if (cell - cellsConsumed == cells) {
            refresh();
        }
        return cell - cellsConsumed < cells;
    }

    private void refresh() throws ProtocolException {
        long word = (long) WORD.getVolatile(counters, (long) CONSUMED);
        int theirCells = (int) (word >>> 32);
        int theirBytes = (int) word;
        if (Integer.compareUnsigned(cell - theirCells, cell - cellsConsumed) > 0
                || Integer.compareUnsigned(position - theirBytes, position - bytesConsumed) > 0
                || theirBytes % LINE != 0) {
            throw new ProtocolException("it claims to have read what was never written");
        }
        cellsConsumed = theirCells;
        bytesConsumed = theirBytes;
    }

    boolean isReadable() throws ProtocolException {
        if (total > 0) {
            return true;
        }
        long word = (long) WORD.getVolatile(memory, cellOffset());
        if ((int) (word >>> 32) != cell + 1) {
            return false;
        }
        int inCell = (int) word >>> 24;
        int buffered = (int) word & 0xff_ffff;
        byAddress = inCell == ADDRESS && buffered > 0;
        if (byAddress) {
            address = memory.get(ValueLayout.JAVA_LONG, cellOffset() + Long.BYTES);
            total = buffered;
            return true;
        }
        if (inCell > INLINE || buffered > size - (position & (size - 1)) || inCell + buffered == 0) {
            throw new ProtocolException("it published a cell of " + inCell + " and " + buffered + " bytes");
        }
        inline = inCell;
        total = inCell + buffered;
        return true;
    }

    /** After {@link #isReadable}: whether the current cell's bytes are at {@link #address}, and not here. */
    boolean holdsAddress() {
        return byAddress;
    }

    long address() {
        return address + done;
    }

    int unread() {
        return total - done;
    }

    /** After {@link #isReadable}: moves up to {@code length} bytes of the current cell. */
    long read(MemorySegment destination, long offset, long length) {
        boolean inCell = done < inline;
        long from = inCell ? cellOffset() + Long.BYTES + done : (long) (position & (size - 1)) + done - inline;
        int count = (int) Math.min(length, (inCell ? inline : total) - done);
        MemorySegment.copy(memory, from, destination, offset, count);
        skip(count);
        return count;
    }

    void skip(int count) {
        done += count;
        if (done == total) {
            cell++;
            position += byAddress ? 0 : wholeLines(total - inline);
            long consumed = (long) cell << 32 | Integer.toUnsignedLong(position);
            if (byAddress || total > inline || cell % CELLS_PER_FENCE == 0) {
                WORD.setVolatile(counters, (long) CONSUMED, consumed);
            } else {
                WORD.setRelease(counters, (long) CONSUMED, consumed);
            }
            done = 0;
            total = 0;
        }
    }

    /** Says that an end sleeps. It must then look at the ring once more, which may have changed just before. */
    void sleep(int end) {
        WORD.setVolatile(counters, (long) end, 1L);
    }

    /** Whether an end sleeps, in which case it is now the caller's duty to wake it. */
    boolean claimSleeper(int end) {
        return (long) WORD.getVolatile(counters, (long) end) != 0
                && (long) WORD.getAndSet(counters, (long) end, 0L) != 0;
    }
}
