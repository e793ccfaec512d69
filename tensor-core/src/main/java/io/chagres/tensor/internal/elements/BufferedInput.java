package io.chagres.tensor.internal.elements;

import io.chagres.tensor.DType;
import io.chagres.tensor.internal.loops.Loop;
import io.chagres.tensor.internal.loops.Loops;
import io.chagres.tensor.internal.loops.StridedMemory;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Presents runs of a tensor as adjacent elements of one type, copying only if they are not. For one thread. */
public final class BufferedInput {
    private final MemorySegment source;
    private final int width;
    private final @Nullable Loop cast;
    private final MemorySegment scratch;
    private final long start;
    private final long half;

    /** Where the last run lies. */
    public MemorySegment memory;

    public long at;

    /** Uses {@link #bytes} of {@code scratch} from {@code start} on. */
    public BufferedInput(
            MemorySegment source, DType stored, DType computeType, int longestRun, MemorySegment scratch, long start) {
        this.source = source;
        this.width = stored.byteSize();
        this.cast = stored == computeType ? null : Loops.cast(stored, computeType);
        this.scratch = scratch;
        this.start = start;
        this.half = bytes(longestRun) / 2;
        this.memory = source;
    }

    public static long bytes(int longestRun) {
        return 2 * ((long) longestRun * Long.BYTES + 63 & -64);
    }

    public void load(long element, long step, int count) {
        memory = source;
        at = element * width;
        if (step != 1) {
            StridedMemory.copy(width, source, at, step, scratch, start, 1, count);
            memory = scratch;
            at = start;
        }
        if (cast != null) {
            cast.run(scratch, start + half, memory, at, memory, at, memory, at, count);
            memory = scratch;
            at = start + half;
        }
    }
}
