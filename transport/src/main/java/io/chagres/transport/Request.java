package io.chagres.transport;

import io.chagres.transport.internal.link.Waiter;
import java.lang.foreign.MemorySegment;

/**
 * One of our requests on the control lane. From when it is queued until it is answered, the lane's lock guards it; then its
 * caller may use it for the next one.
 */
final class Request {
    final Frame frame = new Frame();
    final Frame reply = new Frame();
    final Waiter waiter;

    /** Where a read's bytes go, or a write's come from. */
    MemorySegment payload = MemorySegment.NULL;

    long payloadOffset;

    /** Whether the lane has taken all of it. A reply before that would free a buffer that is in use. */
    boolean sent;

    /** Whether a read's bytes have come. */
    boolean filled;

    volatile boolean answered;

    Request(Waiter waiter) {
        this.waiter = waiter;
    }
}
