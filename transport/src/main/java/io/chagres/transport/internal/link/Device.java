package io.chagres.transport.internal.link;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Moves bytes between the two sides' memory with no copy. It may always decline, and then the bytes
 * take the control lane. Segments are native and on loan. Any thread may call.
 */
public interface Device {
    /** In place of a token: the device cannot be set up just now. */
    long DECLINED = -1;

    /** The most transfers that one caller may have under way. */
    int TRANSFERS_PER_CALLER = 2;

    /** The most callers that may have transfers under way. */
    int CALLERS = 32;

    /** A range of one side's memory, as the other side's device names it. */
    record Target(long address, int key, long length) {
        public Target slice(long offset, long sliceLength) {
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

        public Refusal(String message) {
            super(message);
        }
    }

    /** Grants all of a segment for as long as the caller likes, or declines. */
    @Nullable
    Grant grant(MemorySegment segment, Rights access);

    /** Grants as much of a segment's start as can be spared for one transfer, or declines. */
    @Nullable
    Grant grantWindow(MemorySegment segment, Rights access);

    /** Sets this side's end up if need be, and returns what the peer needs to {@link #attach} to it, or declines. */
    long token();

    /** Joins this side's end to the peer's, unless it is. Transfers may start once both sides have. False declines. */
    boolean attach(long peerToken) throws ProtocolException;

    /** A read or a write that is under way. */
    interface Transfer extends AutoCloseable {
        long length();

        /** Waits for its end. If this throws, the link has ended. */
        void await() throws IOException, InterruptedException, TimeoutException;

        /** Lets go of the local memory. If the transfer has not ended, that ends the link. */
        @Override
        void close();
    }

    /**
     * Starts to read ({@link Rights#READ_ONLY}) or write as much of a target's start as it can, or declines. A caller
     * with another transfer under way must not be {@code patient}, since it may hold the memory that it would wait for.
     */
    @Nullable
    Transfer start(Rights direction, Target target, MemorySegment local, Waiter waiter, boolean patient)
            throws IOException, InterruptedException, TimeoutException;
}
