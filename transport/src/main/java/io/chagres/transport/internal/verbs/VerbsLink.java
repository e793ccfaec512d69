package io.chagres.transport.internal.verbs;

import io.chagres.transport.internal.link.Device;
import io.chagres.transport.internal.link.Lane;
import io.chagres.transport.internal.link.Link;
import io.chagres.transport.internal.link.Poller;
import io.chagres.verbs.QueuePairAddress;
import java.io.EOFException;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The {@code verbs} kind. The handshake's socket stays open and silent, because an idle queue pair cannot tell that
 * its peer has died.
 */
final class VerbsLink implements Link {
    private static final long LINGER_NANOS = 5_000_000_000L;
    private static final long POLL_NANOS = 100_000;

    private final SharedDomain shared;
    private final VerbsQueue queue;
    private final MessageLane messages;
    private final VerbsDevice device;
    private volatile Poller.@Nullable Watch socket;

    /** Takes over a queue that is connected to {@code peer}, and its place in the domain. */
    VerbsLink(SharedDomain shared, VerbsQueue queue, QueuePairAddress peer, int chunkBytes) {
        this.shared = shared;
        this.queue = queue;
        messages = new MessageLane(queue, shared, chunkBytes);
        int depth = Device.CALLERS * Device.TRANSFERS_PER_CALLER;
        device = new VerbsDevice(shared, queue.slotPair.port(), peer, depth, PinnedMemory.Use.CONNECTION);
    }

    interface Condition {
        boolean holds() throws IOException;
    }

    /** Only set-up and close wait here, and only for a round trip or two, so polling will do. */
    static boolean await(long nanos, Condition condition) throws IOException {
        long start = System.nanoTime();
        while (!condition.holds()) {
            long waited = System.nanoTime() - start;
            if (waited >= nanos || Thread.currentThread().isInterrupted()) {
                return false;
            }
            LockSupport.parkNanos(POLL_NANOS + waited / 16);
        }
        return true;
    }

    /** From now on, anything that happens on the socket means that the peer has gone. */
    void watch(SocketChannel channel, Poller poller) throws IOException {
        Poller.Watch watch = poller.watch(channel);
        socket = watch;
        watch.whenReadable(() -> queue.fail(new EOFException()));
    }

    @Override
    public Lane messages() {
        return messages;
    }

    @Override
    public Lane control() {
        return queue.control;
    }

    @Override
    public Device device() {
        return device;
    }

    @Override
    public void linger() {
        boolean interrupted = Thread.interrupted(); // A cancelled task's last message counts too.
        try {
            queue.sayFarewell();
            await(LINGER_NANOS, queue::isQuiet);
        } catch (IOException e) {
            // The peer has gone, so there is nobody to wait for.
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    @Override
    public void endOutput() {
        device.stop();
    }

    @Override
    public void abort() {
        queue.fail(new IOException("the connection was closed"));
        device.stop();
        Poller.Watch watch = socket;
        if (watch != null) {
            watch.close();
        }
    }

    @Override
    public void free() {
        device.free();
        shared.leave(queue.group);
    }
}
