package io.chagres.tensor.internal.loops;

import java.lang.foreign.MemorySegment;

/** Computes {@code n} adjacent elements. Offsets are in bytes, and operands beyond the operation's own are ignored. */
public interface Loop {
    void run(
            MemorySegment out,
            long o,
            MemorySegment a,
            long p,
            MemorySegment b,
            long q,
            MemorySegment c,
            long r,
            int n);
}
