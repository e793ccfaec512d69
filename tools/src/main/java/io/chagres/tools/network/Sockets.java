package io.chagres.tools.network;

import io.chagres.tools.cli.Subcommand;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.UnknownHostException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Opens TCP sockets, with errors that say what to do. */
public final class Sockets {
    /** The port of perftest and ibv_rc_pingpong, which firewalls often already allow. */
    public static final int DEFAULT_PORT = 18515;

    private Sockets() {}

    public static InetSocketAddress resolve(String host, int port) throws UnknownHostException {
        Subcommand.range("the port", port, 0, 65535);
        try {
            return new InetSocketAddress(InetAddress.getByName(host), port);
        } catch (UnknownHostException e) {
            throw new UnknownHostException("the name '" + host + "' has no address. Check it, or give an IP address.");
        }
    }

    /** With no host, all of this machine's addresses. */
    public static InetSocketAddress local(@Nullable String host, int port) throws UnknownHostException {
        return host == null
                ? new InetSocketAddress((int) Subcommand.range("the port", port, 0, 65535))
                : resolve(host, port);
    }

    public static Socket connect(InetSocketAddress address, Duration timeout) throws IOException {
        Socket socket = new Socket();
        try {
            socket.connect(address, millis(timeout));
            return socket;
        } catch (IOException e) {
            socket.close();
            throw new IOException(
                    "cannot connect to " + text(address) + " over TCP: " + e.getMessage()
                            + ". Start the other side first, and check the port and the firewall.",
                    e);
        }
    }

    public static ServerSocket listen(InetSocketAddress address, Subcommand tool) throws IOException {
        ServerSocket listener = new ServerSocket();
        try {
            listener.setReuseAddress(true);
            listener.bind(address);
        } catch (IOException e) {
            listener.close();
            throw new BindException(
                    "cannot listen at " + text(address) + ": " + e.getMessage() + ". Choose another port or address.");
        }
        tool.progress("Listening on port " + listener.getLocalPort());
        return listener;
    }

    /** Connects to the host, or with none waits for one client. */
    public static Socket meet(@Nullable String host, @Nullable String bind, int port, Duration timeout, Subcommand tool)
            throws IOException {
        if (host != null) {
            return connect(resolve(host, port), timeout);
        }
        try (ServerSocket listener = listen(local(bind, port), tool)) {
            return listener.accept();
        }
    }

    public static int millis(Duration timeout) {
        return Math.clamp(timeout.toMillis(), 1, Integer.MAX_VALUE);
    }

    public static String text(InetSocketAddress address) {
        return address.getHostString() + " port " + address.getPort();
    }
}
