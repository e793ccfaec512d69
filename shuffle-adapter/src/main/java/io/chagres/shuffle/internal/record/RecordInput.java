package io.chagres.shuffle.internal.record;

import io.chagres.shuffle.internal.format.DamagedDataException;
import io.chagres.shuffle.internal.format.Payload;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;

/**
 * A window on a payload, in which a record can be made contiguous and decoded in place. It is also the
 * stream that a deserializer reads; closing it does nothing. For one thread.
 */
public final class RecordInput extends InputStream {
    private final Payload payload;
    private byte[] bytes = new byte[0];
    private int position;
    private int limit;

    public RecordInput(Payload payload) {
        this.payload = payload;
    }

    /** The window. It and the position change whenever more is read. */
    public byte[] bytes() {
        return bytes;
    }

    public int position() {
        return position;
    }

    public int limit() {
        return limit;
    }

    public void advance(int count) {
        position += count;
    }

    /** Whether the payload has another byte. */
    public boolean hasMore() throws IOException {
        return position < limit || fill(1);
    }

    /** Makes the next {@code count} bytes contiguous. */
    public void require(int count) throws IOException {
        if (limit - position < count && !fill(count)) {
            throw new DamagedDataException("it ends inside a record");
        }
    }

    /** Reads, and so verifies, what is left of the payload. */
    public void skipRest() throws IOException {
        do {
            position = limit;
        } while (hasMore());
    }

    /** Fills a buffer. Whole pieces go straight into it, past the window. */
    void readFully(ByteBuffer into) throws IOException {
        while (into.hasRemaining()) {
            int most = position < limit ? -1 : payload.nextLength();
            if (most < 0 || most > into.remaining() || !payload.read(into)) {
                require(1);
                int count = Math.min(into.remaining(), limit - position);
                into.put(bytes, position, count);
                position += count;
            }
        }
    }

    /** What is left of a short payload. */
    byte[] readRest() throws IOException {
        while (fill(available() + 1)) {
            // Each turn adds a piece to the window.
        }
        byte[] rest = Arrays.copyOfRange(bytes, position, limit);
        position = limit;
        return rest;
    }

    /** The window grows with the pieces, so that a reader of small blocks holds little. */
    private boolean fill(int count) throws IOException {
        System.arraycopy(bytes, position, bytes, 0, limit - position);
        limit -= position;
        position = 0;
        while (limit < count) {
            int most = payload.nextLength();
            if (most < 0) {
                return false;
            }
            if (most > bytes.length - limit) {
                int wanted = Math.max(limit, count) + most;
                bytes = Arrays.copyOf(bytes, wanted + wanted / 16);
            }
            limit += payload.read(bytes, limit);
        }
        return true;
    }

    @Override
    public int read() throws IOException {
        return hasMore() ? bytes[position++] & 0xFF : -1;
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, into.length);
        if (length == 0) {
            return 0;
        }
        if (!hasMore()) {
            return -1;
        }
        int count = Math.min(length, limit - position);
        System.arraycopy(bytes, position, into, offset, count);
        position += count;
        return count;
    }

    @Override
    public int available() {
        return limit - position;
    }
}
