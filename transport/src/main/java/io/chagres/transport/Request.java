package io.chagres.transport;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** One of our requests on the control lane, from when it is queued until its reply. Guarded by the lane's lock. */
final class Request {
    final Frame frame;

    /** Where a read's bytes go, or a write's come from. */
    final MemorySegment payload;

    final Waiter waiter;

    /** Whether the lane has taken all of it. A reply before that would free a buffer that is in use. */
    boolean sent;

    /** Whether a read's bytes have come. */
    boolean filled;

    volatile @Nullable Frame reply;

    Request(Frame frame, MemorySegment payload, Waiter waiter) {
        this.frame = frame;
        this.payload = payload;
        this.waiter = waiter;
    }
}
