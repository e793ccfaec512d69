package io.chagres.transport;

import io.chagres.transport.internal.link.Device;
import io.chagres.transport.internal.link.Wire;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Names an exposed {@link Region} to the other side of the connection that exposed it, and is of no
 * use anywhere else. It is an immutable value, which travels in a message as {@link #BYTES} bytes.
 */
public final class RemoteRegion {
    /** The size of the encoded form. */
    public static final int BYTES = 40;

    /** Which side of which connection exposed it. It catches mistakes, and grants nothing. */
    final long owner;

    final long id;

    /** Where a device finds the bytes without the owner's help, if it can. */
    final Device.@Nullable Target target;

    private final long byteSize;
    private final Access access;

    RemoteRegion(long owner, long id, long byteSize, Access access, Device.@Nullable Target target) {
        this.owner = owner;
        this.id = id;
        this.byteSize = byteSize;
        this.access = access;
        this.target = target;
    }

    /**
     * Decodes the first {@link #BYTES} bytes of a segment.
     *
     * @throws IllegalArgumentException if they are not what {@link #writeTo} writes
     */
    public static RemoteRegion readFrom(MemorySegment source) {
        checkRoom("readFrom", source);
        long byteSize = source.get(Wire.LONG, 16);
        Access access = Access.ofCode(source.get(Wire.BYTE, 36));
        byte pinned = source.get(Wire.BYTE, 37);
        if (byteSize < 0 || access == null || (pinned & ~1) != 0) {
            throw new IllegalArgumentException("readFrom: these bytes were not written by RemoteRegion.writeTo");
        }
        Device.Target target =
                pinned == 0 ? null : new Device.Target(source.get(Wire.LONG, 24), source.get(Wire.INT, 32), byteSize);
        return new RemoteRegion(source.get(Wire.LONG, 0), source.get(Wire.LONG, 8), byteSize, access, target);
    }

    /** Encodes this into the first {@link #BYTES} bytes of a segment. */
    public void writeTo(MemorySegment destination) {
        checkRoom("writeTo", destination);
        destination.asSlice(0, BYTES).fill((byte) 0);
        destination.set(Wire.LONG, 0, owner);
        destination.set(Wire.LONG, 8, id);
        destination.set(Wire.LONG, 16, byteSize);
        destination.set(Wire.BYTE, 36, (byte) access.code);
        if (target != null) {
            destination.set(Wire.LONG, 24, target.address());
            destination.set(Wire.INT, 32, target.key());
            destination.set(Wire.BYTE, 37, (byte) 1);
        }
    }

    /** The encoded form, for a program that passes it on by its own means. */
    public byte[] toBytes() {
        byte[] bytes = new byte[BYTES];
        writeTo(MemorySegment.ofArray(bytes));
        return bytes;
    }

    /**
     * Decodes what {@link #toBytes} gave.
     *
     * @throws IllegalArgumentException if the bytes are something else
     */
    public static RemoteRegion fromBytes(byte[] bytes) {
        if (bytes.length != BYTES) {
            throw new IllegalArgumentException("RemoteRegion: got " + bytes.length + " bytes instead of " + BYTES);
        }
        return readFrom(MemorySegment.ofArray(bytes));
    }

    private static void checkRoom(String operation, MemorySegment segment) {
        if (segment.byteSize() < BYTES) {
            throw new IllegalArgumentException(operation + ": a RemoteRegion takes " + BYTES
                    + " bytes, but the segment has " + segment.byteSize());
        }
    }

    public long byteSize() {
        return byteSize;
    }

    public Access access() {
        return access;
    }

    @Override
    @SuppressWarnings("exports") // Users need no annotation at run time or to compile.
    public boolean equals(@Nullable Object other) {
        return other instanceof RemoteRegion that && owner == that.owner && id == that.id;
    }

    @Override
    public int hashCode() {
        return Long.hashCode(owner + id);
    }

    @Override
    public String toString() {
        return "region " + id + " (" + byteSize + " bytes, " + access + ")";
    }
}
