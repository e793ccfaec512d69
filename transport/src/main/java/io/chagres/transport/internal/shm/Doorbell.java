package io.chagres.transport.internal.shm;

import io.chagres.transport.internal.link.Poller;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * The handshake's socket beside a {@link ShmLink}. A byte on it names the ring on which its receiver sleeps, and its end
 * tells that the peer has gone, which memory cannot. It never touches the rings.
 */
final class Doorbell {
    private final SocketChannel socket;
    private final Poller.Watch watch;
    private final AtomicReferenceArray<@Nullable Runnable> sleepers = new AtomicReferenceArray<>(ShmLink.RINGS);
    private final ByteBuffer[] bells = new ByteBuffer[ShmLink.RINGS];
    private final ByteBuffer heard = ByteBuffer.allocate(64);
    private final Runnable hear = this::hear;
    private volatile @Nullable IOException ended;

    Doorbell(SocketChannel socket, Poller poller) throws IOException {
        this.socket = socket;
        this.watch = poller.watch(socket);
        for (int ring = 0; ring < bells.length; ring++) {
            bells[ring] = ByteBuffer.wrap(new byte[] {(byte) ring});
        }
    }

    void listen() {
        watch.whenReadable(hear);
    }

    /** Null while the peer is there. */
    @Nullable
    IOException ended() {
        return ended;
    }

    /** Wakes the peer's end of a ring. Only the thread that holds this side's end may call. */
    void ring(int ring) {
        try {
            socket.write(bells[ring].clear());
        } catch (IOException e) {
            // The peer has gone, which the endpoint's thread is about to hear.
        }
    }

    void expect(int ring, Runnable action) {
        sleepers.set(ring, action);
    }

    void answer(int ring) {
        Runnable action = sleepers.getAndSet(ring, null);
        if (action != null) {
            action.run();
        }
    }

    private void hear() {
        try {
            answerAll();
        } catch (RuntimeException | Error e) {
            end(new IOException("the endpoint's thread failed with " + e, e)); // Nobody would wake the sleepers again.
        }
    }

    private void answerAll() {
        int count;
        try {
            count = socket.read(heard.clear());
        } catch (IOException e) {
            count = -1; // A peer that closes with a bell unheard resets the socket.
        }
        if (count < 0) {
            end(new EOFException());
            return;
        }
        for (int i = 0; i < count; i++) {
            answer(heard.get(i) & (ShmLink.RINGS - 1));
        }
        listen();
    }

    private void end(IOException cause) {
        ended = cause;
        for (int ring = 0; ring < ShmLink.RINGS; ring++) {
            answer(ring);
        }
    }

    void close() {
        end(new EOFException());
        watch.close();
    }
}
