package io.chagres.ffi.verbs;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.chagres.ffi.generated.posix.posix_h;
import io.chagres.ffi.generated.rdmacm.sockaddr_in;
import io.chagres.ffi.generated.rdmacm.sockaddr_in6;
import io.chagres.ffi.generated.rdmacm.sockaddr_storage;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;

/** Converts between Java's socket addresses and C's, on a little-endian machine. */
final class SocketAddresses {
    private SocketAddresses() {}

    static MemorySegment write(InetSocketAddress address, Arena arena) {
        if (address.isUnresolved()) {
            throw new IllegalArgumentException("the host name " + address.getHostString() + " has no address");
        }
        MemorySegment out = sockaddr_storage.allocate(arena);
        MemorySegment host = MemorySegment.ofArray(address.getAddress().getAddress());
        short port = Short.reverseBytes((short) address.getPort());
        if (address.getAddress() instanceof Inet6Address version6) {
            sockaddr_in6.sin6_family(out, (short) posix_h.AF_INET6());
            sockaddr_in6.sin6_port(out, port);
            sockaddr_in6.sin6_addr(out).copyFrom(host);
            sockaddr_in6.sin6_scope_id(out, version6.getScopeId());
        } else {
            sockaddr_in.sin_family(out, (short) posix_h.AF_INET());
            sockaddr_in.sin_port(out, port);
            sockaddr_in.sin_addr(out).copyFrom(host);
        }
        return out;
    }

    static InetSocketAddress read(MemorySegment in) {
        boolean version6 = sockaddr_storage.ss_family(in) == posix_h.AF_INET6();
        MemorySegment host = version6 ? sockaddr_in6.sin6_addr(in) : sockaddr_in.sin_addr(in);
        short port = version6 ? sockaddr_in6.sin6_port(in) : sockaddr_in.sin_port(in);
        try {
            return new InetSocketAddress(
                    InetAddress.getByAddress(host.toArray(JAVA_BYTE)), Short.toUnsignedInt(Short.reverseBytes(port)));
        } catch (UnknownHostException e) {
            throw new AssertionError("4 and 16 bytes are both addresses", e);
        }
    }
}
