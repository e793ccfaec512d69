package io.chagres.tensor.internal;

import java.lang.foreign.MemorySegment;

/**
 * A thread's arrays for plain loops, which copy a run in, compute, and copy it out. A loop over an array is fast as soon as
 * it is compiled at all, where each access to a segment is a chain of calls that only the optimizing compiler removes.
 */
final class HeapTiles {
    /** The most operands of a loop, its results included. */
    static final int SLOTS = 6;

    /** The most elements that a loop takes at a time. The fewer the calls, the less the code around the loops matters. */
    static final int LONGEST = 4096;

    private static final ThreadLocal<HeapTiles> OF_THREAD = new ThreadLocal<>();
    private static final Object[] NONE = {};

    private final Object[][] arrays = {NONE, NONE, NONE, NONE, NONE, NONE};
    private final int[][] lengths = new int[arrays.length][SLOTS];

    private HeapTiles() {}

    static HeapTiles ofThisThread() {
        HeapTiles tiles = OF_THREAD.get();
        if (tiles == null) {
            tiles = new HeapTiles();
            OF_THREAD.set(tiles);
        }
        return tiles;
    }

    /** An array of at least that length. It holds whatever was last put there. */
    Object get(Carrier carrier, int slot, int length) {
        int kind = carrier.ordinal();
        if (lengths[kind][slot] < length) {
            grow(carrier, slot, length);
        }
        return arrays[kind][slot];
    }

    private void grow(Carrier carrier, int slot, int length) {
        int kind = carrier.ordinal();
        if (arrays[kind] == NONE) {
            arrays[kind] = new Object[SLOTS];
        }
        lengths[kind][slot] = Integer.highestOneBit(2 * length - 1);
        arrays[kind][slot] = carrier.newArray(lengths[kind][slot]);
    }

    Object load(Carrier carrier, int slot, MemorySegment from, long at, int count) {
        Object array = get(carrier, slot, count);
        carrier.load(from, at, array, count);
        return array;
    }
}
