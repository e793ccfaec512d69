package io.chagres.transport;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Moves bytes between the two sides' memory with no copy. It may always decline, and then the bytes
 * take the control lane. Segments are native and on loan. Any thread may call.
 */
interface Device {
    /** A range of one side's memory, as the other side's device names it. */
    record Target(long address, int key, long length) {
        Target slice(long offset, long sliceLength) {
            return new Target(address + offset, key, sliceLength);
        }
    }

    /** The peer's right to reach a range. Once it is closed the range is no longer touched. */
    interface Grant extends AutoCloseable {
        Target target();

        @Override
        void close();
    }

    /** The peer's device refused a target, which ended the link. */
    final class Refusal extends IOException {
        private static final long serialVersionUID = 1;

        Refusal(String message) {
            super(message);
        }
    }

    /** Grants all of a segment for as long as the caller likes, or declines. */
    @Nullable
    Grant grant(MemorySegment segment, Access access);

    /** Grants as much of a segment's start as can be spared for one transfer, or declines. */
    @Nullable
    Grant grantWindow(MemorySegment segment, Access access);

    /**
     * Reads ({@link Access#READ_ONLY}) or writes the start of a target, and returns how many bytes it
     * moved; 0 declines. If it throws, the link has ended and {@code local} is no longer touched.
     */
    long transfer(Access direction, Target target, MemorySegment local, Waiter waiter)
            throws IOException, InterruptedException, TimeoutException;
}
