package io.chagres.tensor.internal.loops;

import java.lang.foreign.MemorySegment;
import java.util.Objects;

/**
 * A thread's arrays for plain loops, which copy a run in, compute, and copy it out. A loop over an array is fast as soon as
 * it is compiled at all, where each access to a segment is a chain of calls that only the optimizing compiler removes.
 */
public final class HeapTiles {
    /** The most operands of a loop, its results included. */
    private static final int SLOTS = 8;

    /**
     * The most elements that a loop takes at a time. With so few calls, the code around the loops seldom gets hot, and the JIT
     * spends its time on the loops themselves.
     */
    public static final int LONGEST = 16384;

    private static final ThreadLocal<HeapTiles> OF_THREAD = new ThreadLocal<>();

    // By type, and then by slot.
    private final Object[] arrays = new Object[ArrayType.values().length * SLOTS];
    private final int[] lengths = new int[arrays.length];

    private HeapTiles() {}

    public static HeapTiles ofThisThread() {
        HeapTiles tiles = OF_THREAD.get();
        if (tiles == null) {
            tiles = new HeapTiles();
            OF_THREAD.set(tiles);
        }
        return tiles;
    }

    /** An array of at least that length, which is 1 or more. It holds whatever was last put there. */
    @SuppressWarnings("EnumOrdinal") // The index never leaves this object.
    Object get(ArrayType arrayType, int slot, int length) {
        int index = arrayType.ordinal() * SLOTS + Objects.checkIndex(slot, SLOTS);
        if (lengths[index] < length) {
            int rounded = Integer.highestOneBit(2 * length - 1);
            arrays[index] = arrayType.newArray(rounded);
            lengths[index] = rounded;
        }
        return arrays[index];
    }

    /** Copies elements to an array, which is theirs only until the thread next runs a loop. */
    public Object load(ArrayType arrayType, int slot, MemorySegment from, long at, int count) {
        Object array = get(arrayType, slot, count);
        arrayType.load(from, at, array, count);
        return array;
    }
}
