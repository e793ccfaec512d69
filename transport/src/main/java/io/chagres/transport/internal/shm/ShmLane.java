package io.chagres.transport.internal.shm;

import io.chagres.transport.internal.link.Lane;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;

/** A lane over two rings. While neither side sleeps it makes no system call. */
final class ShmLane implements Lane {
    /** Several times what the peer takes to copy one cell's bytes. */
    private static final long PATIENCE_NANOS = 30_000;

    private final ShmRing out;
    private final ShmRing in;
    private final Doorbell doorbell;

    ShmLane(ShmRing out, ShmRing in, Doorbell doorbell) {
        this.out = out;
        this.in = in;
        this.doorbell = doorbell;
    }

    @Override
    public long patienceNanos() {
        return PATIENCE_NANOS;
    }

    @Nullable
    IOException ended() {
        return doorbell.ended();
    }

    boolean isReadable() throws IOException {
        // In this order, so that what the peer wrote before it went is not missed.
        IOException ended = doorbell.ended();
        boolean readable = in.isReadable();
        if (!readable && ended != null) {
            throw ended;
        }
        return readable;
    }

    @Override
    public long read(MemorySegment destination, long offset, long length) throws IOException {
        if (!isReadable()) {
            return 0;
        }
        if (in.holdsAddress()) {
            throw new ProtocolException("it sent an address in place of bytes");
        }
        long count = in.read(destination, offset, length);
        wake(in, ShmRing.WRITER);
        return count;
    }

    @Override
    public long write(MemorySegment source, long offset, long length) throws IOException {
        IOException ended = doorbell.ended();
        if (ended != null) {
            throw ended;
        }
        long count = out.write(source, offset, length);
        if (count > 0 && !out.holdsBytes()) {
            wake(out, ShmRing.READER);
        }
        return count;
    }

    @Override
    public boolean flush() {
        if (out.holdsBytes()) {
            out.publish(0);
            wake(out, ShmRing.READER);
        }
        return true;
    }

    void wake(ShmRing ring, int end) {
        if (ring.claimSleeper(end)) {
            doorbell.ring(ring.number);
        }
    }

    @Override
    public void whenReadable(Runnable action) {
        await(in, ShmRing.READER, action);
    }

    @Override
    public void whenWritable(Runnable action) {
        await(out, ShmRing.WRITER, action);
    }

    private void await(ShmRing ring, int end, Runnable action) {
        doorbell.expect(ring.number, action);
        ring.sleep(end);
        if (doorbell.ended() != null || isReady(ring, end)) {
            ring.claimSleeper(end);
            doorbell.answer(ring.number);
        }
    }

    private static boolean isReady(ShmRing ring, int end) {
        try {
            return end == ShmRing.READER ? ring.isReadable() : ring.isWritable();
        } catch (ProtocolException e) {
            return true; // The next read or write reports it.
        }
    }
}
