package io.chagres.shuffle.internal.write;

import io.chagres.shuffle.internal.format.Encoding;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Objects;

/**
 * The last few encoded records, each with its partition. Encoding into one small array and handing it
 * over whole keeps locks and page bookkeeping out of the loop over records. For one thread.
 */
final class Batch {
    static final int BYTES = 32 << 10;

    private static final int PIECES = 1024;

    private final int[] partitions = new int[PIECES];
    private final int[] ends = new int[PIECES];
    private byte[] bytes = new byte[BYTES];
    private int pieces;
    private int size;
    private Encoding encoding = Encoding.DIRECT;
    private Target target;

    /** Where full batches go. */
    interface Target {
        void accept(Batch batch) throws IOException;
    }

    Batch(Target target) {
        this.target = target;
    }

    void redirect(Target next) throws IOException {
        flush();
        target = next;
    }

    void encodeAs(Encoding next) throws IOException {
        flush();
        encoding = next;
    }

    /** Makes room for a piece, and returns where in {@link #bytes} the caller must write it. */
    int claim(int partition, int length) throws IOException {
        if (pieces == PIECES || length > bytes.length - size) {
            flush();
            if (length > bytes.length) {
                bytes = new byte[Integer.highestOneBit(length - 1) << 1];
            }
        }
        int at = size;
        size += length;
        partitions[pieces] = partition;
        ends[pieces++] = size;
        return at;
    }

    void flush() throws IOException {
        if (pieces > 0) {
            target.accept(this);
            pieces = 0;
            size = 0;
        }
    }

    Encoding encoding() {
        return encoding;
    }

    byte[] bytes() {
        return bytes;
    }

    int size() {
        return size;
    }

    int pieces() {
        return pieces;
    }

    int partition(int piece) {
        return partitions[piece];
    }

    int end(int piece) {
        return ends[piece];
    }

    /** A stream of any length into one partition at a time. Flushing and closing it do nothing. */
    final class Output extends OutputStream {
        static final int DISCARD = -1;

        int partition = DISCARD;

        @Override
        public void write(int value) throws IOException {
            if (partition != DISCARD) {
                int at = claim(partition, 1);
                bytes[at] = (byte) value;
            }
        }

        @Override
        public void write(byte[] from, int offset, int length) throws IOException {
            Objects.checkFromIndexSize(offset, length, from.length);
            for (int done = 0; done < length && partition != DISCARD; ) {
                int step = Math.min(length - done, BYTES);
                int at = claim(partition, step);
                System.arraycopy(from, offset + done, bytes, at, step);
                done += step;
            }
        }
    }
}
