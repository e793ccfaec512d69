package io.chagres.tensor.internal;

import java.lang.foreign.MemorySegment;
import java.util.Objects;

/**
 * A thread's arrays for plain loops, which copy a run in, compute, and copy it out. A loop over an array is fast as soon as
 * it is compiled at all, where each access to a segment is a chain of calls that only the optimizing compiler removes.
 */
final class HeapTiles {
    /** The most operands of a loop, its results included. */
    private static final int SLOTS = 8;

    /** The most elements that a loop takes at a time. The fewer the calls, the less the code around the loops matters. */
    static final int LONGEST = 4096;

    private static final ThreadLocal<HeapTiles> OF_THREAD = new ThreadLocal<>();

    // By carrier, and then by slot.
    private final Object[] arrays = new Object[Carrier.values().length * SLOTS];
    private final int[] lengths = new int[arrays.length];

    private HeapTiles() {}

    static HeapTiles ofThisThread() {
        HeapTiles tiles = OF_THREAD.get();
        if (tiles == null) {
            tiles = new HeapTiles();
            OF_THREAD.set(tiles);
        }
        return tiles;
    }

    /** An array of at least that length, which is 1 or more. It holds whatever was last put there. */
    @SuppressWarnings("EnumOrdinal") // The index never leaves this object.
    Object get(Carrier carrier, int slot, int length) {
        int index = carrier.ordinal() * SLOTS + Objects.checkIndex(slot, SLOTS);
        if (lengths[index] < length) {
            int rounded = Integer.highestOneBit(2 * length - 1);
            arrays[index] = carrier.newArray(rounded);
            lengths[index] = rounded;
        }
        return arrays[index];
    }

    Object load(Carrier carrier, int slot, MemorySegment from, long at, int count) {
        Object array = get(carrier, slot, count);
        carrier.load(from, at, array, count);
        return array;
    }
}
