package io.chagres.transport.internal.handshake;

import io.chagres.transport.internal.link.Link;
import io.chagres.transport.internal.link.LinkKind;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** One kind's part of an endpoint: what its connections share, and how it sets one up. Any thread may call. */
public interface Provider extends AutoCloseable {
    LinkKind kind();

    /** Why the kind cannot work on this host, or null if it is worth trying. */
    @Nullable
    String problem();

    /**
     * Takes the kind's steps, as the peer does. The last step shows that both sides are ready. On
     * success the link owns the handshake's socket; otherwise nothing is left allocated.
     */
    Link open(Steps steps) throws IOException, Steps.Failed;

    /** What its links have pinned now. */
    default long pinnedBytes() {
        return 0;
    }

    /** The most that they have pinned at once. */
    default long peakPinnedBytes() {
        return 0;
    }

    /** Called after every link has been freed. */
    @Override
    default void close() {}

    /** A kind that cannot work on this host. */
    record Unavailable(LinkKind kind, String problem) implements Provider {
        @Override
        public Link open(Steps steps) throws IOException, Steps.Failed {
            throw steps.fail(problem);
        }
    }
}
