package io.chagres.transport.internal.link;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.nio.channels.SocketChannel;

/** How sockets are set up and named. */
public final class Sockets {
    private Sockets() {}

    public static void configure(SocketChannel socket) throws IOException {
        socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
        // An idle connection to a host that vanished would otherwise stay for ever.
        socket.setOption(StandardSocketOptions.SO_KEEPALIVE, true);
    }

    /** The time left as a socket timeout, in which 0 would mean for ever. */
    public static int millisUntil(long deadline) throws SocketTimeoutException {
        long left = deadline - System.nanoTime();
        if (left <= 0) {
            throw new SocketTimeoutException();
        }
        return Math.clamp(Math.ceilDiv(left, 1_000_000), 1, Integer.MAX_VALUE);
    }

    /** As {@code host:port}, with no look-up. */
    public static String describe(InetSocketAddress address) {
        String host = address.getHostString();
        return (host.indexOf(':') < 0 ? host : "[" + host + "]") + ":" + address.getPort();
    }
}
