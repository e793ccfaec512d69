package io.chagres.shuffle.internal.format;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A stream whose bytes already lie in buffers, so that a reader can use them where they are. For one thread. */
public abstract class LendingInput extends BulkInput {
    /**
     * Lends some of the next bytes, from index 0 to the limit, or returns null if they must be read. Nothing else may
     * be called before {@link #giveBack}, which must follow soon: until then, the buffer cannot be spilled.
     */
    public abstract @Nullable ByteBuffer borrow() throws IOException;

    /** Whether the stream ends with the borrowed bytes. */
    public abstract boolean endsWithBorrowed();

    /** Ends the loan, and passes over the first so many of its bytes. */
    public abstract void giveBack(int used);
}
