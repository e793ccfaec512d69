package io.chagres.tools.doctor;

import io.chagres.tools.cli.Subcommand;
import io.chagres.tools.network.ControlChannel;
import io.chagres.tools.network.LinkOptions;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/** {@code doctor --listen}: gives each doctor that connects an {@link Agent}. */
record DoctorServer(Subcommand tool, LinkOptions link, Duration timeout) {
    private static final int MAX_SESSIONS = 32;
    private static final Duration RETRY = Duration.ofMillis(100);

    /** With a count of 0, for ever. */
    void serve(ServerSocket listener, int count) throws IOException {
        Semaphore room = new Semaphore(MAX_SESSIONS);
        for (long served = 0; count == 0 || served < count; served++) {
            room.acquireUninterruptibly();
            Socket socket = accept(listener);
            Thread.ofPlatform().daemon().name("chagres-doctor").start(() -> {
                try {
                    session(socket);
                } finally {
                    room.release();
                }
            });
        }
        room.acquireUninterruptibly(MAX_SESSIONS);
    }

    /** Outlasts a shortage of file descriptors, and reports it once. */
    private Socket accept(ServerSocket listener) throws IOException {
        for (boolean first = true; ; first = false) {
            try {
                return listener.accept();
            } catch (IOException e) {
                if (listener.isClosed()) {
                    throw e;
                }
                if (first) {
                    tool.progress("Cannot accept just now, and will keep trying: " + Subcommand.describe(e));
                }
                LockSupport.parkNanos(RETRY.toNanos());
            }
        }
    }

    private void session(Socket socket) {
        String peer = socket.getInetAddress().getHostAddress();
        try (ControlChannel control = ControlChannel.open(socket, "doctor", timeout);
                Agent agent = new Agent(link, control.localAddress(), timeout)) {
            for (ByteBuffer request = control.receive(); request.hasRemaining(); request = control.receive()) {
                ByteBuffer reply = agent.call(request);
                control.send(out -> out.put(reply));
            }
            tool.progress("Served " + peer);
        } catch (IOException | RuntimeException e) {
            tool.progress(peer + ": " + Subcommand.describe(e));
        }
    }
}
