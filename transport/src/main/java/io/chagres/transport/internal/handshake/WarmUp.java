package io.chagres.transport.internal.handshake;

import io.chagres.memory.internal.Log;
import io.chagres.transport.internal.link.Sockets;
import java.io.IOException;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/**
 * Starts the parts of the JDK that open files at their first use. If that use came while the process was out of file
 * descriptors, their classes would fail to initialize, and stay broken for the life of the JVM.
 */
public final class WarmUp {
    private static volatile boolean done;

    private WarmUp() {}

    public static void once() throws IOException {
        if (done) {
            return;
        }
        try (SocketChannel socket = SocketChannel.open();
                Selector selector = Selector.open()) {
            CompletableFuture<Void> waited =
                    CompletableFuture.runAsync(() -> waitOnce(selector), Thread::startVirtualThread);
            Sockets.configure(socket);
            Transcript.warmUp();
            waited.join();
        } catch (CompletionException e) {
            throw new IOException("a virtual thread cannot wait for a socket: " + e.getCause(), e);
        }
        done = true;
    }

    /** The first virtual thread that waits for a socket creates the descriptors through which all do. */
    private static void waitOnce(Selector selector) {
        try {
            Log.TRANSPORT.prepare();
            selector.select(1);
        } catch (IOException e) {
            throw new CompletionException(e);
        }
    }
}
