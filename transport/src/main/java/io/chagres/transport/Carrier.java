package io.chagres.transport;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** One kind's part of an endpoint: what its connections share, and how it sets one up. Any thread may call. */
interface Carrier extends AutoCloseable {
    Kind kind();

    /** Why the kind cannot work on this host, or null if it is worth trying. */
    @Nullable
    String problem();

    /**
     * Takes the kind's steps, as the peer does. The last step shows that both sides are ready. On
     * success the link owns the handshake's socket; otherwise nothing is left allocated.
     */
    Link open(Steps steps) throws IOException, Steps.Failed;

    /** What its links have pinned, or null if the kind pins nothing. */
    default @Nullable PinnedMemory pinned() {
        return null;
    }

    /** Called after every link has been freed. */
    @Override
    default void close() {}

    /** A kind that cannot work on this host. */
    record Unavailable(Kind kind, String problem) implements Carrier {
        @Override
        public Link open(Steps steps) throws IOException, Steps.Failed {
            throw steps.fail(problem);
        }
    }
}
