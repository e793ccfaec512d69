package io.chagres.verbs;

import java.io.Serializable;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;

/** A port's 128-bit address. On RoCE it is an IPv6 address, or an IPv4 one mapped into IPv6. */
public record Gid(long high, long low) implements Serializable {
    private static final long IPV4_MARK = 0xffffL;

    public static Gid of(InetAddress address) {
        ByteBuffer bytes = ByteBuffer.wrap(address.getAddress());
        return bytes.remaining() == Integer.BYTES
                ? new Gid(0, IPV4_MARK << 32 | Integer.toUnsignedLong(bytes.getInt()))
                : new Gid(bytes.getLong(), bytes.getLong());
    }

    public boolean isIpv4() {
        return high == 0 && low >>> 32 == IPV4_MARK;
    }

    /** The same bits as an IP address. */
    public InetAddress address() {
        try {
            return InetAddress.getByAddress(
                    ByteBuffer.allocate(16).putLong(high).putLong(low).array());
        } catch (UnknownHostException e) {
            throw new AssertionError("16 bytes are always an address", e);
        }
    }

    @Override
    public String toString() {
        return address().getHostAddress();
    }
}
