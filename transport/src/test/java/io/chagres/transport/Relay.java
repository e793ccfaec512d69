package io.chagres.transport;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Stands between a test's two endpoints. It records the first socket, and may change one byte on it. */
final class Relay implements AutoCloseable {
    final ByteArrayOutputStream fromClient = new ByteArrayOutputStream();
    final ByteArrayOutputStream fromServer = new ByteArrayOutputStream();

    private final ServerSocket listener = new ServerSocket(0, 8, Fixture.LOOPBACK.getAddress());
    private final List<Socket> sockets = new CopyOnWriteArrayList<>();

    record Flip(boolean fromClient, int position, int mask) {
        static final Flip NONE = new Flip(true, -1, 0);
    }

    Relay(InetSocketAddress server, Flip flip) throws IOException {
        Task.virtual(() -> {
            for (boolean first = true; ; first = false) {
                Socket near = listener.accept();
                Socket far = new Socket(server.getAddress(), server.getPort());
                sockets.addAll(List.of(near, far));
                pump(
                        near,
                        far,
                        first ? fromClient : new ByteArrayOutputStream(),
                        first && flip.fromClient() ? flip : Flip.NONE);
                pump(
                        far,
                        near,
                        first ? fromServer : new ByteArrayOutputStream(),
                        first && !flip.fromClient() ? flip : Flip.NONE);
            }
        });
    }

    private static void pump(Socket from, Socket to, ByteArrayOutputStream record, Flip flip) {
        Task.virtual(() -> {
            try (from;
                    to) {
                to.setTcpNoDelay(true);
                byte[] bytes = new byte[4096];
                for (int count; (count = from.getInputStream().read(bytes)) > 0; ) {
                    int at = flip.position() - record.size();
                    if (at >= 0 && at < count) {
                        bytes[at] ^= (byte) flip.mask();
                    }
                    record.write(bytes, 0, count);
                    to.getOutputStream().write(bytes, 0, count);
                }
            }
        });
    }

    InetSocketAddress address() {
        return (InetSocketAddress) listener.getLocalSocketAddress();
    }

    @Override
    public void close() throws IOException {
        listener.close();
        for (Socket socket : sockets) {
            socket.close();
        }
    }
}
