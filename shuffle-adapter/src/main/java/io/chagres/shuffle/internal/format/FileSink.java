package io.chagres.shuffle.internal.format;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.zip.Checksum;
import org.jspecify.annotations.Nullable;

/** Buffers stored bytes on their way to a file, and counts and checksums them. Closing does nothing. For one thread. */
final class FileSink extends OutputStream {
    private static final int LARGEST_BUFFER = 256 << 10;

    private static final int SMALLEST_BUFFER = 8 << 10;

    /**
     * The JDK copies a heap buffer into a direct one of its thread's before each write. A sink that outgrows its small
     * buffer takes a direct one in its place, which spares that copy. They are shared, one for each running writer.
     */
    private static final Queue<ByteBuffer> DIRECT = new ConcurrentLinkedQueue<>();

    private ByteBuffer buffer = ByteBuffer.allocate(SMALLEST_BUFFER);
    private @Nullable WritableByteChannel file;
    private @Nullable Checksum checksum;
    private long position;

    void aimAt(WritableByteChannel next, @Nullable Checksum nextChecksum) throws IOException {
        if (!next.equals(file)) {
            drain();
            file = next;
        }
        checksum = nextChecksum;
    }

    /** All that it was given, for any file. */
    long position() {
        return position;
    }

    @Override
    public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        if (checksum != null) {
            checksum.update(bytes, offset, length);
        }
        position += length;
        for (int done = 0; done < length; ) {
            if (!buffer.hasRemaining()) {
                drain();
                if (!buffer.isDirect()) {
                    ByteBuffer shared = DIRECT.poll();
                    buffer = shared != null ? shared : ByteBuffer.allocateDirect(LARGEST_BUFFER);
                }
            }
            int step = Math.min(length - done, buffer.remaining());
            buffer.put(bytes, offset + done, step);
            done += step;
        }
    }

    /** Not {@link #flush}, which an encrypting stream calls at the end of every block. */
    void drain() throws IOException {
        for (buffer.flip(); buffer.hasRemaining(); ) {
            Objects.requireNonNull(file).write(buffer);
        }
        buffer.clear();
    }

    /** Gives a direct buffer back, unless it holds bytes that have not been written. */
    void release() {
        if (buffer.isDirect() && buffer.position() == 0 && buffer.limit() == buffer.capacity()) {
            DIRECT.add(buffer);
            buffer = ByteBuffer.allocate(SMALLEST_BUFFER);
        }
    }
}
