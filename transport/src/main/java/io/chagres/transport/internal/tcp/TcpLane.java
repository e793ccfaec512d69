package io.chagres.transport.internal.tcp;

import io.chagres.transport.internal.link.Lane;
import io.chagres.transport.internal.link.Poller;
import io.chagres.transport.internal.link.Staging;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.channels.SocketChannel;
import java.util.concurrent.locks.LockSupport;

/**
 * A lane over one socket. Short pieces pass through a small native buffer, so that a header and its
 * payload cost one system call; long ones go straight between the socket and their segment.
 */
final class TcpLane implements Lane.ForFiles {
    /** Bounds the time that one system call takes. */
    private static final long MOST_AT_ONCE = 4L << 20;

    /** The JDK's gathering write makes garbage. From here up, a second system call costs too little to matter. */
    private static final int APART_FROM = 128 << 10;

    private static final int DISCARD_BYTES = 16 << 10;
    private static final long POLL_NANOS = 50_000;

    private final SocketChannel socket;
    private final Poller.Watch watch;
    private final MemorySegment inBytes;
    private final MemorySegment outBytes;

    /** Unread bytes lie between the position and the limit. */
    private final ByteBuffer in;

    /** Unsent bytes lie between the position and the limit. */
    private final ByteBuffer out;

    private final ByteBuffer[] gathered;
    private final View inView = new View();
    private final View outView = new View();

    /** The JDK's {@code sendfile} does not keep the socket's descriptor from being reused, so closing waits for it. */
    private boolean sendingFile;

    private boolean closed;

    /** Uses one half of {@code buffers} for each direction. */
    TcpLane(SocketChannel socket, Poller poller, MemorySegment buffers) throws IOException {
        this.socket = socket;
        this.watch = poller.watch(socket);
        long half = buffers.byteSize() / 2;
        inBytes = buffers.asSlice(0, half);
        outBytes = buffers.asSlice(half);
        in = inBytes.asByteBuffer().limit(0);
        out = outBytes.asByteBuffer().limit(0);
        gathered = new ByteBuffer[] {out, out};
    }

    @Override
    public long read(MemorySegment destination, long offset, long length) throws IOException {
        if (!in.hasRemaining()) {
            if (length > SMALL) {
                return receive(inView.of(destination, offset, length));
            }
            try {
                receive(in.clear());
            } finally {
                in.flip();
            }
        }
        int count = (int) Math.min(length, in.remaining());
        MemorySegment.copy(inBytes, in.position(), destination, offset, count);
        in.position(in.position() + count);
        return count;
    }

    private int receive(ByteBuffer buffer) throws IOException {
        int count = socket.read(buffer);
        if (count < 0) {
            throw new EOFException();
        }
        return count;
    }

    @Override
    public long write(MemorySegment source, long offset, long length) throws IOException {
        if (!out.hasRemaining()) {
            out.limit(0);
        }
        if (length > out.capacity() - out.limit()) {
            if (length > SMALL) {
                return writeDirectly(outView.of(source, offset, length));
            }
            if (!flush()) {
                return 0;
            }
            out.limit(0);
        }
        int count = (int) Math.min(length, out.capacity() - out.limit());
        MemorySegment.copy(source, offset, outBytes, out.limit(), count);
        out.limit(out.limit() + count);
        return count;
    }

    @Override
    public long write(FileChannel file, long position, long length) throws IOException {
        if (!flush()) {
            return 0;
        }
        synchronized (this) {
            if (closed) {
                throw new ClosedChannelException();
            }
            sendingFile = true;
        }
        try {
            return file.transferTo(position, Math.min(length, MOST_AT_ONCE), socket);
        } finally {
            synchronized (this) {
                sendingFile = false;
                if (closed) {
                    watch.close();
                }
            }
        }
    }

    private long writeDirectly(ByteBuffer payload) throws IOException {
        if (payload.remaining() >= APART_FROM && !flush()) {
            return 0;
        }
        if (!out.hasRemaining()) {
            return socket.write(payload);
        }
        int start = payload.position();
        gathered[1] = payload;
        socket.write(gathered);
        gathered[1] = out;
        return (long) payload.position() - start;
    }

    @Override
    public boolean takesDirectly(MemorySegment segment, long length) {
        return Staging.isSteady(segment);
    }

    /** Ranges as buffers. It remembers the last two segments', so that a caller who reuses them makes no garbage. */
    private static final class View {
        private static final long LARGEST_BUFFER = 1L << 30;

        private MemorySegment segment = MemorySegment.NULL;
        private ByteBuffer buffer = segment.asByteBuffer();
        private MemorySegment earlier = segment;
        private ByteBuffer earlierBuffer = buffer;

        @SuppressWarnings({"MemorySegmentReferenceEquality", "ReferenceEquality"
        }) // Equal segments may differ in size and lifetime.
        ByteBuffer of(MemorySegment whole, long offset, long length) {
            long count = Math.min(length, MOST_AT_ONCE);
            if (whole.byteSize() > LARGEST_BUFFER) {
                return whole.asSlice(offset, count).asByteBuffer();
            }
            if (whole != segment) {
                ByteBuffer found = whole == earlier ? earlierBuffer : whole.asByteBuffer();
                earlier = segment;
                earlierBuffer = buffer;
                buffer = found;
                segment = whole;
            }
            return buffer.limit((int) (offset + count)).position((int) offset);
        }
    }

    @Override
    public boolean flush() throws IOException {
        if (out.hasRemaining()) {
            socket.write(out);
        }
        return !out.hasRemaining();
    }

    @Override
    public void whenReadable(Runnable action) {
        watch.whenReadable(action);
    }

    @Override
    public void whenWritable(Runnable action) {
        watch.whenWritable(action);
    }

    /** The peer reads what has been sent, and then the end. */
    void endOutput() {
        try {
            socket.shutdownOutput();
        } catch (IOException e) {
            // It is closed or reset already.
        }
    }

    /** Wakes whoever waits for the lane, now or later. */
    void wakeAll() {
        watch.release();
    }

    /** Drops what arrives, until its end or a deadline. It uses none of the lane's buffers, which may have been freed. */
    void discardInput(long deadline) {
        ByteBuffer dropped = ByteBuffer.allocate(DISCARD_BYTES);
        boolean interrupted = Thread.interrupted(); // A cancelled task's last message counts too.
        try {
            long start = System.nanoTime();
            for (int count; (count = socket.read(dropped.clear())) >= 0 && System.nanoTime() - deadline < 0; ) {
                if (count == 0) {
                    LockSupport.parkNanos(POLL_NANOS + (System.nanoTime() - start) / 16);
                }
            }
        } catch (IOException e) {
            // The peer has gone, so there is nobody to wait for.
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    synchronized void close() {
        closed = true;
        if (sendingFile) {
            watch.release();
        } else {
            watch.close();
        }
    }
}
