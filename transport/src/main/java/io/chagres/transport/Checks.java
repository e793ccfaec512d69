package io.chagres.transport;

import io.chagres.transport.internal.link.Wire;
import java.lang.foreign.MemorySegment;

/** What a caller's segment must be, said before any byte moves. */
final class Checks {
    private Checks() {}

    static void usable(String operation, MemorySegment segment, boolean written) {
        if (!segment.scope().isAlive()) {
            throw new IllegalStateException(operation + ": the segment's scope is closed");
        }
        if (!segment.isAccessibleBy(Thread.currentThread())) {
            throw new IllegalStateException(
                    operation + ": the segment is confined to another thread. Allocate it from a shared scope.");
        }
        if (written && segment.isReadOnly()) {
            throw new IllegalArgumentException(operation + ": the segment is read-only");
        }
    }

    static void usable(String operation, MemorySegment segment, long offset, long length, boolean written) {
        usable(operation, segment, written);
        if (!Wire.within(offset, length, segment.byteSize())) {
            throw new IllegalArgumentException(operation + ": " + length + " bytes at offset " + offset
                    + " lie outside a segment of " + segment.byteSize() + " bytes");
        }
    }
}
