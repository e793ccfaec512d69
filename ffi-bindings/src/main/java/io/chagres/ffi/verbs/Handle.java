package io.chagres.ffi.verbs;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A pointer to an object that C owns, which can no longer be had once the object is destroyed. */
abstract class Handle {
    private @Nullable MemorySegment pointer;

    Handle(MemorySegment pointer) {
        this.pointer = pointer;
    }

    final MemorySegment pointer() {
        MemorySegment live = pointer;
        if (live == null) {
            throw new IllegalStateException(getClass().getSimpleName() + " was destroyed");
        }
        return live;
    }

    /** The pointer, for the last time. */
    final MemorySegment take() {
        MemorySegment last = pointer();
        pointer = null;
        return last;
    }
}
