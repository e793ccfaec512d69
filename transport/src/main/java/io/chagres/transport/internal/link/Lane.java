package io.chagres.transport.internal.link;

import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;

/**
 * A reliable two-way stream of bytes with back-pressure, which never blocks. One thread may read
 * while another writes. A range longer than {@link #SMALL} must be native and on loan, unless the lane
 * {@linkplain #takesDirectly takes it directly}. A lane may keep hold of a range after a call that moved less
 * than all of it. The next call must then be for the rest, unless {@link #withdraw} or {@link #release} comes first.
 */
public interface Lane {
    /** Up to this length, copying is cheaper than a loan. */
    int SMALL = 4096;

    /** A lane that takes bytes straight from a file. */
    interface ForFiles extends Lane {
        /** Like a write from a segment. It also returns 0 at the end of the file. */
        long write(FileChannel file, long position, long length) throws IOException;
    }

    /** A lane on which a very short message, with its length of 8 bytes before it, can move in one step. */
    interface ForShortMessages extends Lane {
        /** From {@link #readMessage}: nothing has arrived. */
        int NOTHING = -1;

        /** From {@link #readMessage}: what has arrived must be taken with {@link #read}. */
        int OTHER = -2;

        /** Between messages: writes and flushes a whole one, or returns false and takes nothing. */
        boolean writeMessage(MemorySegment source, long offset, long length) throws IOException;

        /** Between messages: moves a whole one and returns its length, or moves nothing. */
        int readMessage(MemorySegment destination, long offset, long capacity) throws IOException;
    }

    /** Whether a message of this length in this segment may be passed as it is, by the thread that asks. */
    default boolean takesDirectly(MemorySegment segment, long length) {
        return false;
    }

    /** How long the endpoint's thread should spin for the rest of a payload, if the lane holds too little to sleep on. */
    default long patienceNanos() {
        return 0;
    }

    /** Ends a send. If a range that was passed to {@link #write} is still on offer, the peer will now reject it. */
    default void withdraw() {}

    /** Ends a receive. If a range that was passed to {@link #read} is still being filled, that stops and the lane fails. */
    default void release() {}

    /**
     * Moves up to {@code length} bytes that have arrived, and returns how many; 0 means none yet.
     *
     * @throws EOFException after the last byte of a peer that has gone
     */
    long read(MemorySegment destination, long offset, long length) throws IOException;

    /** Takes up to {@code length} bytes, and returns how many. They may stay here until {@link #flush}. */
    long write(MemorySegment source, long offset, long length) throws IOException;

    /** Sends what {@link #write} took, and returns whether all of it has left. */
    boolean flush() throws IOException;

    /**
     * After a read that moved nothing: runs {@code action} once, on any thread, as soon as reading may
     * get further or would fail. The action replaces an earlier one, and must not block or use a lane.
     */
    void whenReadable(Runnable action);

    /** The same, after a write or flush that fell short. */
    void whenWritable(Runnable action);
}
