package io.chagres.transport.internal.shm;

import io.chagres.ffi.shm.ProcessReader;
import io.chagres.transport.internal.link.Lane;
import io.chagres.transport.internal.link.Staging;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;

/**
 * The message lane of a {@link ShmLink}. A long range need not be copied into the ring: the sender publishes its address and
 * waits, and the receiver copies it once, out of the sender's memory. The receiver {@linkplain FasterWay says which it wants}.
 * Neither process ever writes to the other's.
 */
public final class ShmPull implements Lane.ForShortMessages {
    /** What is shorter is faster through the ring, and its sender need not wait for the receive. */
    public static final long FROM = 512 << 10;

    /** Short enough that the sender is still spinning when it has been taken. */
    private static final long LONGEST = 1 << 20;

    private final ShmLane lane;
    private final ShmRing out;
    private final ShmRing in;
    private final @Nullable ProcessReader peer;
    private final boolean peerPulls;

    /** The length of the range whose address is in the ring, or 0. */
    private int offered;

    /** Whether the range that is being written goes through the ring, whatever the receiver says meanwhile. */
    private boolean copying;

    private final FasterWay faster = new FasterWay();

    public ShmPull(ShmRing out, ShmRing in, Doorbell doorbell, @Nullable ProcessReader peer, boolean peerPulls) {
        this.lane = new ShmLane(out, in, doorbell);
        this.out = out;
        this.in = in;
        this.peer = peer;
        this.peerPulls = peerPulls;
    }

    @Override
    public boolean takesDirectly(MemorySegment segment, long length) {
        return length < FROM || (peer == null && !peerPulls) || Staging.isSteady(segment);
    }

    @Override
    public boolean writeMessage(MemorySegment source, long offset, long length) throws IOException {
        if (lane.ended() != null || !out.writeMessage(source, offset, length)) {
            return false;
        }
        lane.wake(out, ShmRing.READER);
        return true;
    }

    @Override
    public int readMessage(MemorySegment destination, long offset, long capacity) throws IOException {
        if (!lane.isReadable()) {
            return NOTHING;
        }
        int length = in.readMessage(destination, offset, capacity);
        if (length < 0) {
            return OTHER;
        }
        lane.wake(in, ShmRing.WRITER);
        return length;
    }

    @Override
    public long read(MemorySegment destination, long offset, long length) throws IOException {
        if (!lane.isReadable()) {
            return 0;
        }
        if (length >= FROM && peer != null) {
            faster.begin(length, in.holdsAddress());
        }
        long count = in.holdsAddress() ? pull(destination, offset, length) : lane.read(destination, offset, length);
        if (count == length && faster.end()) {
            in.wantBytes(faster.wantsRing());
        }
        return count;
    }

    private long pull(MemorySegment destination, long offset, long length) throws IOException {
        if (peer == null || !destination.isNative()) {
            throw new ProtocolException("it sent an address in place of bytes");
        }
        int count = (int) Math.min(length, in.unread());
        if (!peer.read(in.address(), destination, offset, count) || in.isWithdrawn()) {
            throw new IOException("it died or gave up in the middle of a message");
        }
        in.skip(count);
        lane.wake(in, ShmRing.WRITER);
        return count;
    }

    /** After offering a range this takes nothing until the peer has copied it, and must be given the same range again. */
    @Override
    public long write(MemorySegment source, long offset, long length) throws IOException {
        if (offered == 0) {
            copying = copying || length < FROM || !peerPulls || out.wantsBytes();
            if (copying) {
                return lane.write(source, offset, length);
            }
            lane.flush();
            int count = (int) Math.min(length, LONGEST);
            if (out.publishAddress(source.address() + offset, count)) {
                offered = count;
                lane.wake(out, ShmRing.READER);
            }
        }
        // In this order, because the peer may close as soon as it has the bytes.
        IOException ended = lane.ended();
        if (offered > 0 && out.isWritable()) {
            int taken = offered;
            offered = 0;
            return taken;
        }
        if (ended != null) {
            throw ended;
        }
        return 0;
    }

    @Override
    public void withdraw() {
        copying = false;
        if (offered > 0) {
            out.withdraw();
        }
    }

    @Override
    public boolean flush() {
        return lane.flush();
    }

    @Override
    public void whenReadable(Runnable action) {
        lane.whenReadable(action);
    }

    @Override
    public void whenWritable(Runnable action) {
        lane.whenWritable(action);
    }
}
