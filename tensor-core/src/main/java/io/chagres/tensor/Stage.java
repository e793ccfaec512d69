package io.chagres.tensor;

import io.chagres.tensor.internal.Loop;
import io.chagres.tensor.internal.Loops;
import io.chagres.tensor.internal.Moves;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Presents runs of a tensor as adjacent elements of one type, copying only if they are not. For one thread. */
final class Stage {
    private final MemorySegment source;
    private final int width;
    private final @Nullable Loop cast;
    private final MemorySegment scratch;
    private final long start;
    private final long half;

    /** Where the last run lies. */
    MemorySegment memory;

    long at;

    /** Uses {@link #bytes} of {@code scratch} from {@code start} on. */
    Stage(MemorySegment source, DType stored, DType lane, int longestRun, MemorySegment scratch, long start) {
        this.source = source;
        this.width = stored.byteSize();
        this.cast = stored == lane ? null : Loops.cast(stored, lane);
        this.scratch = scratch;
        this.start = start;
        this.half = bytes(longestRun) / 2;
        this.memory = source;
    }

    static long bytes(int longestRun) {
        return 2 * ((long) longestRun * Long.BYTES + 63 & -64);
    }

    void load(long element, long step, int count) {
        memory = source;
        at = element * width;
        if (step != 1) {
            Moves.copy(width, source, at, step, scratch, start, 1, count);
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
