package io.chagres.ffi.verbs;

import java.lang.foreign.MemorySegment;

/** A pointer to an object that C owns, which throws once the object is destroyed. */
abstract class Handle {
    private final MemorySegment pointer;
    private long address;

    Handle(MemorySegment pointer) {
        this.pointer = pointer;
        address = pointer.address();
    }

    final long address() {
        long live = address;
        if (live == 0) {
            throw new IllegalStateException(getClass().getSimpleName() + " was destroyed");
        }
        return live;
    }

    final MemorySegment pointer() {
        address();
        return pointer;
    }

    /** The pointer, for the call that destroys the object. Every later use throws. */
    final MemorySegment take() {
        MemorySegment last = pointer();
        address = 0;
        return last;
    }
}
