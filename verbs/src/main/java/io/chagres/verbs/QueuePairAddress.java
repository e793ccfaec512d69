package io.chagres.verbs;

import io.chagres.verbs.internal.Checks;
import java.io.Serializable;
import java.nio.ByteBuffer;

/**
 * What a peer needs to {@linkplain QueuePair#connect connect} to a queue pair. It is checked when made, so
 * bytes from the network may be decoded as they are.
 *
 * @param firstSequence the number of the first packet that it will send
 * @param mtu the largest MTU that it takes, in bytes
 * @param readDepth the most READs in flight that it takes
 */
public record QueuePairAddress(int number, int firstSequence, int lid, Gid gid, int mtu, int readDepth)
        implements Serializable {
    /** The length of {@link #toBytes}. */
    public static final int BYTES = 30;

    static final int MAX_24_BITS = (1 << 24) - 1;

    public QueuePairAddress {
        Checks.range("QueuePairAddress", "number", number, 0, MAX_24_BITS);
        Checks.range("QueuePairAddress", "firstSequence", firstSequence, 0, MAX_24_BITS);
        Checks.range("QueuePairAddress", "lid", lid, 0, 0xffff);
        Checks.mtu("QueuePairAddress", mtu);
        Checks.range("QueuePairAddress", "readDepth", readDepth, 0, 255);
    }

    /** The components in order, big-endian, in 4, 4, 2, 16, 2 and 2 bytes. */
    public byte[] toBytes() {
        return ByteBuffer.allocate(BYTES)
                .putInt(number)
                .putInt(firstSequence)
                .putChar((char) lid)
                .putLong(gid.high())
                .putLong(gid.low())
                .putChar((char) mtu)
                .putChar((char) readDepth)
                .array();
    }

    public static QueuePairAddress fromBytes(byte[] bytes) {
        if (bytes.length != BYTES) {
            throw new IllegalArgumentException("QueuePairAddress: got " + bytes.length + " bytes instead of " + BYTES);
        }
        ByteBuffer in = ByteBuffer.wrap(bytes);
        return new QueuePairAddress(
                in.getInt(),
                in.getInt(),
                in.getChar(),
                new Gid(in.getLong(), in.getLong()),
                in.getChar(),
                in.getChar());
    }
}
