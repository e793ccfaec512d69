package io.chagres.verbs;

import io.chagres.verbs.internal.Checks;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What a peer needs to READ or WRITE a region. The owner's device checks each access against the truth. */
public record RemoteRegion(long address, long byteSize, RemoteKey key) implements Serializable {
    /** The length of {@link #toBytes}. */
    public static final int BYTES = 20;

    public RemoteRegion {
        Checks.range("RemoteRegion", "byteSize", byteSize, 0, Long.MAX_VALUE);
    }

    static RemoteRegion required(@Nullable RemoteRegion remote) {
        return Objects.requireNonNull(remote, "the remote region is null");
    }

    /** A part of the region. The key still opens all of it. */
    public RemoteRegion slice(long offset, long size) {
        Checks.bounds("slice", "a remote region", offset, size, byteSize);
        return new RemoteRegion(address + offset, size, key);
    }

    /** The address, the size and the key, big-endian. */
    public byte[] toBytes() {
        return ByteBuffer.allocate(BYTES)
                .putLong(address)
                .putLong(byteSize)
                .putInt(key.value())
                .array();
    }

    public static RemoteRegion fromBytes(byte[] bytes) {
        if (bytes.length != BYTES) {
            throw new IllegalArgumentException("RemoteRegion: got " + bytes.length + " bytes instead of " + BYTES);
        }
        ByteBuffer in = ByteBuffer.wrap(bytes);
        return new RemoteRegion(in.getLong(), in.getLong(), new RemoteKey(in.getInt()));
    }
}
