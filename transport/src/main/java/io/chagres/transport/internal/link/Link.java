package io.chagres.transport.internal.link;

import org.jspecify.annotations.Nullable;

/**
 * What a kind supplies to a connection. Messages have a lane to themselves, so that callers move
 * them with no other thread's help, and so that an unread message holds up no read or write.
 */
public interface Link {
    Lane messages();

    /** The lane of one-sided requests and their answers. */
    Lane control();

    /** Null if the kind cannot reach a peer's memory except through the control lane. */
    @Nullable
    Device device();

    /** Gives bytes that were flushed a short time to reach the peer, before an orderly close. */
    default void linger() {}

    /** Notes that the connection has ended, so that nothing more is sent. Any thread may call. */
    default void endOutput() {}

    /** Stops all traffic and makes the lanes fail. Any thread may call, while others use the link. */
    void abort();

    /** Frees everything. Called once, after {@link #abort}, when no thread uses the link any more. */
    void free();

    /** Ends an orderly close, after {@link #free}, on the closing thread. It may wait briefly for the peer. */
    default void finishClose() {}
}
