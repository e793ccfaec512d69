package io.chagres.tensor.internal.indexing;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.chagres.tensor.DType;
import io.chagres.tensor.internal.elements.BufferedInput;
import io.chagres.tensor.internal.layout.Blocks;
import io.chagres.tensor.internal.loops.Loops;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * The stable order of one line. Each value becomes a key whose unsigned order is the wanted one, and keys are sorted
 * with their positions in native scratch space: by insertion when few are wanted, else by radix. For one thread.
 */
final class ArgSort {
    private static final int RADIX_FROM = 48;
    private static final int ENTRY = 16;

    private final BufferedInput buffer;
    private final DType computeType;
    private final long length;
    private final long wanted;
    private final long flip;
    private final MemorySegment scratch;
    private final int[] narrow;
    private final long[] keys;
    private final long[] starts = new long[256];

    // Where the entries, each a key and a position, are now, and where the next radix pass puts them.
    private long current;
    private long other;

    ArgSort(MemorySegment source, DType dtype, long length, long wanted, boolean descending, MemorySegment scratch) {
        this.computeType = Loops.computeType(dtype);
        this.buffer = new BufferedInput(source, dtype, computeType, tile(length), scratch, 0);
        this.length = length;
        this.wanted = wanted;
        this.flip = descending ? Long.MAX_VALUE : Long.MIN_VALUE;
        this.scratch = scratch;
        this.narrow = new int[tile(length)];
        this.keys = new long[tile(length)];
        this.current = BufferedInput.bytes(tile(length));
        this.other = current + length * ENTRY;
    }

    static long scratchBytes(long length, long wanted) {
        // No budget grants more than the bound, which keeps the product from overflowing.
        return BufferedInput.bytes(tile(length))
                + 2 * ENTRY * Math.min(wanted < RADIX_FROM ? wanted : length, 1L << 45);
    }

    private static int tile(long length) {
        return (int) Math.min(length, Blocks.TILE);
    }

    /** After {@link #sort}: where the value of that rank is in the line. */
    long position(long rank) {
        return get(current + rank * ENTRY + 8);
    }

    void sort(long start, long step) {
        long anySet = 0;
        long allSet = -1;
        for (long done = 0; done < length; done += Blocks.TILE) {
            int count = tile(length - done);
            buffer.load(start + done * step, step, count);
            readKeys(count);
            if (wanted < RADIX_FROM) {
                keepFirst(done, count);
                continue;
            }
            for (int i = 0; i < count; i++) {
                put(current + (done + i) * ENTRY, keys[i], done + i);
                anySet |= keys[i];
                allSet &= keys[i];
            }
        }
        for (long differing = wanted < RADIX_FROM ? 0 : anySet ^ allSet; differing != 0; ) {
            int shift = Long.numberOfTrailingZeros(differing);
            radixPass(shift);
            differing &= ~(0xffL << shift);
        }
    }

    /** Both zeros are one key, and so are all NaNs. A 32-bit value leaves the low half alone. */
    private void readKeys(int count) {
        if (computeType.byteSize() == Long.BYTES) {
            MemorySegment.copy(buffer.memory, JAVA_LONG_UNALIGNED, buffer.at, keys, 0, count);
            for (int i = 0; i < count; i++) {
                keys[i] = (computeType == DType.FLOAT64 ? ordered(keys[i]) : keys[i]) ^ flip;
            }
            return;
        }
        MemorySegment.copy(buffer.memory, JAVA_INT_UNALIGNED, buffer.at, narrow, 0, count);
        if (computeType == DType.FLOAT32) {
            order(narrow, count);
        }
        for (int i = 0; i < count; i++) {
            keys[i] = (long) narrow[i] << 32 ^ flip;
        }
    }

    /** The bits of a double as a signed number in the same order. */
    static long ordered(long bits) {
        long size = bits & Long.MAX_VALUE;
        long sign = bits >> 63;
        return size > 0x7ffL << 52 ? Long.MAX_VALUE : (size ^ sign) - sign;
    }

    /** With no branch, so that the compiler vectorises it. */
    private static void order(int[] floats, int count) {
        for (int i = 0; i < count; i++) {
            int size = floats[i] & Integer.MAX_VALUE;
            int sign = floats[i] >> 31;
            int nan = (0x7f800000 - size) >> 31;
            floats[i] = (((size ^ sign) - sign) & ~nan) | (nan >>> 1);
        }
    }

    /** Once the list is full, nearly every key loses to its last one at the first look. */
    private void keepFirst(long done, int count) {
        long last = current + (wanted - 1) * ENTRY;
        int i = 0;
        for (; i < count && done + i < wanted; i++) {
            insert(current + (done + i) * ENTRY, keys[i], done + i);
        }
        for (; (i = firstBelow(get(last), i, count)) < count; i++) {
            insert(last, keys[i], done + i);
        }
    }

    private int firstBelow(long bar, int from, int count) {
        long signed = bar ^ Long.MIN_VALUE;
        for (int i = from; i < count; i++) {
            if ((keys[i] ^ Long.MIN_VALUE) < signed) {
                return i;
            }
        }
        return count;
    }

    private void insert(long free, long key, long position) {
        long slot = free;
        for (; slot > current && Long.compareUnsigned(get(slot - ENTRY), key) > 0; slot -= ENTRY) {
            put(slot, get(slot - ENTRY), get(slot - 8));
        }
        put(slot, key, position);
    }

    private void radixPass(int shift) {
        MemorySegment from = scratch.asSlice(current, length * ENTRY);
        MemorySegment to = scratch.asSlice(other, length * ENTRY);
        Arrays.fill(starts, 0);
        for (long i = 0; i < length; i++) {
            starts[(int) (from.get(JAVA_LONG_UNALIGNED, i * ENTRY) >>> shift) & 0xff] += ENTRY;
        }
        long next = 0;
        for (int digit = 0; digit < starts.length; digit++) {
            next += starts[digit];
            starts[digit] = next - starts[digit];
        }
        for (long i = 0; i < length; i++) {
            long key = from.get(JAVA_LONG_UNALIGNED, i * ENTRY);
            int digit = (int) (key >>> shift) & 0xff;
            long at = starts[digit];
            to.set(JAVA_LONG_UNALIGNED, at, key);
            to.set(JAVA_LONG_UNALIGNED, at + 8, from.get(JAVA_LONG_UNALIGNED, i * ENTRY + 8));
            starts[digit] = at + ENTRY;
        }
        long sorted = other;
        other = current;
        current = sorted;
    }

    private long get(long at) {
        return scratch.get(JAVA_LONG_UNALIGNED, at);
    }

    private void put(long at, long key, long position) {
        scratch.set(JAVA_LONG_UNALIGNED, at, key);
        scratch.set(JAVA_LONG_UNALIGNED, at + 8, position);
    }
}
