package io.chagres.shuffle.internal.format;

import java.io.IOException;
import java.nio.ByteBuffer;

/** Record bytes that arrive in pieces, cut anywhere. */
public interface Payload {
    /** The most bytes that the next piece has, or -1 at the end. */
    int nextLength() throws IOException;

    /** Copies the next piece to where there is room for {@link #nextLength}, and returns its length, which may be 0. */
    int read(byte[] into, int offset) throws IOException;

    /** Like {@link #read(byte[], int)}, at a buffer's position. Returns false, with nothing read, if it cannot do that. */
    default boolean read(ByteBuffer into) throws IOException {
        return false;
    }
}
