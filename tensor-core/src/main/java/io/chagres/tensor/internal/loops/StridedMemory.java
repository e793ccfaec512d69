package io.chagres.tensor.internal.loops;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import io.chagres.tensor.DType;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * Copies, gathers and fills elements as bits, so only their width matters. Offsets are in bytes and steps in elements. The loops work
 * on fresh slices, whose fields the compiler can keep in registers.
 */
public final class StridedMemory {
    /** From this many elements on, work goes through {@link HeapTiles}. */
    private static final int SHORTEST_BULK = 16;

    /** With steps within a cache line, copying the elements in between costs next to nothing. */
    private static final int LONGEST_BULK_STEP = 16;

    private static final int WORDS_FILLED_ON_HEAP = 512;

    private StridedMemory() {}

    public static void copy(
            int width, MemorySegment from, long p, long fromStep, MemorySegment to, long o, long toStep, int n) {
        if (toStep == 1 && fromStep == 1) {
            MemorySegment.copy(from, p, to, o, (long) n * width);
        } else if (toStep == 1 && fromStep == 0) {
            fill(width, get(width, from, p), to, o, n);
        } else if (toStep == 1 && width == 4 && n >= SHORTEST_BULK && fromStep > 0 && fromStep <= LONGEST_BULK_STEP) {
            nearbyInts(from, p, (int) fromStep, to, o, n);
        } else if (width == 4) {
            ints(from, p, 4 * fromStep, to, o, 4 * toStep, n);
        } else if (width == 8) {
            longs(from, p, 8 * fromStep, to, o, 8 * toStep, n);
        } else {
            for (long i = 0; i < n; i++) {
                set(width, to, o + i * toStep * width, get(width, from, p + i * fromStep * width));
            }
        }
    }

    private static void nearbyInts(MemorySegment from, long p, int step, MemorySegment to, long o, int n) {
        HeapTiles tiles = HeapTiles.ofThisThread();
        for (int done = 0, most = HeapTiles.LONGEST / step; done < n; done += most) {
            int count = Math.min(most, n - done);
            int[] values = (int[]) tiles.load(ArrayType.INT, 0, from, p + 4L * done * step, (count - 1) * step + 1);
            compact(values, step, count);
            ArrayType.INT.store(values, to, o + 4L * done, count);
        }
    }

    private static void compact(int[] values, int step, int count) {
        for (int i = 0; i < count; i++) {
            values[i] = values[i * step];
        }
    }

    private static void ints(MemorySegment from, long p, long fromStep, MemorySegment to, long o, long toStep, int n) {
        MemorySegment source = from.asSlice(0);
        MemorySegment target = to.asSlice(0);
        for (int i = 0; i < n; i++, p += fromStep, o += toStep) {
            target.set(JAVA_INT_UNALIGNED, o, source.get(JAVA_INT_UNALIGNED, p));
        }
    }

    private static void longs(MemorySegment from, long p, long fromStep, MemorySegment to, long o, long toStep, int n) {
        MemorySegment source = from.asSlice(0);
        MemorySegment target = to.asSlice(0);
        for (int i = 0; i < n; i++, p += fromStep, o += toStep) {
            target.set(JAVA_LONG_UNALIGNED, o, source.get(JAVA_LONG_UNALIGNED, p));
        }
    }

    /** Copies the elements at the given distances, in elements, from {@code p}. */
    public static void gather(
            int width, MemorySegment from, long p, long[] distances, MemorySegment to, long o, int n) {
        MemorySegment source = from.asSlice(0);
        MemorySegment target = to.asSlice(o, (long) n * width);
        if (width == 4) {
            for (int i = 0; i < n; i++) {
                target.setAtIndex(JAVA_INT_UNALIGNED, i, source.get(JAVA_INT_UNALIGNED, p + 4 * distances[i]));
            }
        } else {
            for (int i = 0; i < n; i++) {
                set(width, target, (long) i * width, get(width, source, p + width * distances[i]));
            }
        }
    }

    /** Repeats the lowest {@code width} bytes of {@code bits}. */
    public static void fill(int width, long bits, MemorySegment to, long o, int n) {
        long word = bits & (-1L >>> (64 - 8 * width));
        for (int filled = width; filled < 8; filled *= 2) {
            word |= word << (8 * filled);
        }
        long bytes = (long) n * width;
        long words = bytes >> 3;
        if (words >= SHORTEST_BULK) {
            // Copies that double what is filled are fast from the first call, where a loop would have to be compiled.
            int count = (int) Math.min(words, WORDS_FILLED_ON_HEAP);
            long[] first = (long[]) HeapTiles.ofThisThread().get(ArrayType.LONG, 0, count);
            Arrays.fill(first, 0, count, word);
            ArrayType.LONG.store(first, to, o, count);
            for (long done = 8L * count; done < bytes; done *= 2) {
                copy(width, to, o, 1, to, o + done, 1, (int) (Math.min(done, bytes - done) / width));
            }
            return;
        }
        fillWords(word, to, o, words);
        for (long i = 8 * words; i < bytes; i += width) {
            set(width, to, o + i, bits);
        }
    }

    private static void fillWords(long word, MemorySegment to, long o, long words) {
        MemorySegment target = to.asSlice(o, 8 * words);
        for (long i = 0; i < words; i++) {
            target.set(JAVA_LONG_UNALIGNED, 8 * i, word);
        }
    }

    /** Writes what {@link ReduceLoop}s gave as adjacent elements of a {@linkplain Loops#computeType compute type}. */
    public static void storeResults(DType type, long[] results, int count, MemorySegment to, long o) {
        if (type.byteSize() == Long.BYTES) {
            ArrayType.LONG.store(results, to, o, count);
            return;
        }
        int[] bits = (int[]) HeapTiles.ofThisThread().get(ArrayType.INT, 0, count);
        boolean real = type.isFloating();
        for (int i = 0; i < count; i++) {
            bits[i] = real ? Float.floatToRawIntBits((float) Double.longBitsToDouble(results[i])) : (int) results[i];
        }
        ArrayType.INT.store(bits, to, o, count);
    }

    /** One element, extended by its highest bit. */
    public static long get(int width, MemorySegment from, long at) {
        return switch (width) {
            case 1 -> from.get(JAVA_BYTE, at);
            case 2 -> from.get(JAVA_SHORT_UNALIGNED, at);
            case 4 -> from.get(JAVA_INT_UNALIGNED, at);
            default -> from.get(JAVA_LONG_UNALIGNED, at);
        };
    }

    public static void set(int width, MemorySegment to, long at, long bits) {
        switch (width) {
            case 1 -> to.set(JAVA_BYTE, at, (byte) bits);
            case 2 -> to.set(JAVA_SHORT_UNALIGNED, at, (short) bits);
            case 4 -> to.set(JAVA_INT_UNALIGNED, at, (int) bits);
            default -> to.set(JAVA_LONG_UNALIGNED, at, bits);
        }
    }
}
