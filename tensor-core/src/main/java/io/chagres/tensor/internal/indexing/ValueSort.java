package io.chagres.tensor.internal.indexing;

import io.chagres.tensor.DType;
import io.chagres.tensor.internal.loops.ArrayType;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/** Sorts the values of one line of 32-bit numbers, as ints in the same order. It works on the heap, so lines are bounded. For one thread. */
final class ValueSort {
    private static final int LONGEST_LINE = 1 << 20;
    private static final int INFINITY = Float.floatToRawIntBits(Float.POSITIVE_INFINITY);

    private final int[] keys;
    private final RadixSort sorter;
    private final boolean real;

    /** All ones to sort downwards. */
    private final int reverse;

    ValueSort(DType dtype, int length, boolean descending) {
        this.keys = new int[length];
        this.sorter = new RadixSort(length);
        this.real = dtype.isFloating();
        this.reverse = descending ? -1 : 0;
    }

    static boolean suits(DType dtype, long length) {
        return dtype.byteSize() == Integer.BYTES && length <= LONGEST_LINE;
    }

    /**
     * Sorts adjacent elements in place. Returns false, having changed nothing, if they hold a NaN or a negative zero:
     * those equal other bits, so only a stable sort puts them right.
     */
    boolean sort(MemorySegment memory, long at) {
        ArrayType.INT.load(memory, at, keys, keys.length);
        toKeys(real ? Integer.MAX_VALUE : 0);
        sorter.sort(keys);
        if (real && (isNan(keys[0]) || isNan(keys[keys.length - 1]) || Arrays.binarySearch(keys, ~reverse) >= 0)) {
            return false;
        }
        fromKeys(real ? Integer.MAX_VALUE : 0);
        ArrayType.INT.store(keys, memory, at, keys.length);
        return true;
    }

    private static boolean isNan(int key) {
        return key > INFINITY || key < ~INFINITY;
    }

    private void toKeys(int flipped) {
        for (int i = 0; i < keys.length; i++) {
            keys[i] ^= (keys[i] >> 31 & flipped) ^ reverse;
        }
    }

    private void fromKeys(int flipped) {
        for (int i = 0; i < keys.length; i++) {
            int key = keys[i] ^ reverse;
            keys[i] = key ^ (key >> 31 & flipped);
        }
    }
}
