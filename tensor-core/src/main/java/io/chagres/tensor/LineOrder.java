package io.chagres.tensor;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.chagres.tensor.kernel.Loops;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * The stable order of one line. Each value becomes a key whose unsigned order is the wanted one, and keys are sorted
 * with their positions in native scratch space: by insertion when few are wanted, else by radix. For one thread.
 */
final class LineOrder {
    private static final int RADIX_FROM = 48;
    private static final int ENTRY = 16;

    private final Stage stage;
    private final DType lane;
    private final long length;
    private final long wanted;
    private final long flip;
    private final MemorySegment scratch;
    private final long[] keys;
    private final long[] starts = new long[256];

    // Where the entries, each a key and a position, are now, and where the next radix pass puts them.
    private long current;
    private long other;

    LineOrder(MemorySegment source, DType dtype, long length, long wanted, boolean descending, MemorySegment scratch) {
        this.lane = Loops.lane(dtype);
        this.stage = new Stage(source, dtype, lane, tile(length), scratch, 0);
        this.length = length;
        this.wanted = wanted;
        this.flip = descending ? Long.MAX_VALUE : Long.MIN_VALUE;
        this.scratch = scratch;
        this.keys = new long[tile(length)];
        this.current = Stage.bytes(tile(length));
        this.other = current + length * ENTRY;
    }

    static long scratchBytes(long length, long wanted) {
        // No budget grants more than the bound, which keeps the product from overflowing.
        return Stage.bytes(tile(length)) + 2 * ENTRY * Math.min(wanted < RADIX_FROM ? wanted : length, 1L << 45);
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
            stage.load(start + done * step, step, count);
            readKeys(stage.memory.asSlice(stage.at, (long) count * lane.byteSize()), count);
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
    private void readKeys(MemorySegment values, int count) {
        switch (lane) {
            case FLOAT32 -> {
                for (int i = 0; i < count; i++) {
                    keys[i] = ordered((long) values.getAtIndex(JAVA_INT_UNALIGNED, i) << 32, 0x7f800000L << 32) ^ flip;
                }
            }
            case FLOAT64 -> {
                for (int i = 0; i < count; i++) {
                    keys[i] = ordered(values.getAtIndex(JAVA_LONG_UNALIGNED, i), 0x7ffL << 52) ^ flip;
                }
            }
            case INT32 -> {
                for (int i = 0; i < count; i++) {
                    keys[i] = (long) values.getAtIndex(JAVA_INT_UNALIGNED, i) << 32 ^ flip;
                }
            }
            default -> {
                for (int i = 0; i < count; i++) {
                    keys[i] = values.getAtIndex(JAVA_LONG_UNALIGNED, i) ^ flip;
                }
            }
        }
    }

    private static long ordered(long bits, long infinity) {
        long size = bits & Long.MAX_VALUE;
        long sign = bits >> 63;
        return size > infinity ? (long) Integer.MAX_VALUE << 32 : (size ^ sign) - sign;
    }

    /** Once the list is full, nearly every key loses to its last one at the first look. */
    private void keepFirst(long done, int count) {
        long last = current + (wanted - 1) * ENTRY;
        long bar = get(last);
        for (int i = 0; i < count; i++) {
            if (done + i < wanted || Long.compareUnsigned(keys[i], bar) < 0) {
                insert(Math.min(current + (done + i) * ENTRY, last), keys[i], done + i);
                bar = get(last);
            }
        }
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
