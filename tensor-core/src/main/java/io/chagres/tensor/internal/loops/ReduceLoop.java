package io.chagres.tensor.internal.loops;

import java.lang.foreign.MemorySegment;

/**
 * Reads adjacent elements and gives one number. A floating value is the bits of a double, and any other is the integer.
 */
public interface ReduceLoop {
    /** The most elements in one call, or four times as many in a {@linkplain Loops#wideSum wide sum}. */
    int LONGEST = 4096;

    /**
     * Scans one run.
     *
     * @param p where the elements start, in bytes
     * @param n how many there are: at least one
     * @param sought the value that a search looks for. Other scans ignore it
     */
    long run(MemorySegment a, long p, int n, long sought);
}
