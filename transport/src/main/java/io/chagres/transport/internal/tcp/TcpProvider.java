package io.chagres.transport.internal.tcp;

import io.chagres.memory.Budget;
import io.chagres.memory.BudgetExceededException;
import io.chagres.transport.internal.handshake.Handshake;
import io.chagres.transport.internal.handshake.Provider;
import io.chagres.transport.internal.handshake.Steps;
import io.chagres.transport.internal.link.Link;
import io.chagres.transport.internal.link.LinkKind;
import io.chagres.transport.internal.link.Poller;
import io.chagres.transport.internal.link.Resources;
import io.chagres.transport.internal.link.Sockets;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Sets up {@link TcpLink}s: the handshake's socket carries messages, and a second one joins it for control. */
public final class TcpProvider implements Provider {
    private final Poller poller;
    private final Budget budget;

    /** The handshakes that wait for their second socket, by token. */
    private final Map<ByteBuffer, CompletableFuture<SocketChannel>> expected = new ConcurrentHashMap<>();

    public TcpProvider(Poller poller, Budget budget) {
        this.poller = poller;
        this.budget = budget;
    }

    @Override
    public LinkKind kind() {
        return LinkKind.TCP;
    }

    @Override
    public @Nullable String problem() {
        return null;
    }

    @Override
    public Link open(Steps steps) throws IOException, Steps.Failed {
        TcpLink.Buffers buffers;
        try {
            buffers = TcpLink.Buffers.allocate(budget);
        } catch (BudgetExceededException e) {
            throw steps.fail(String.valueOf(e.getMessage()));
        }
        SocketChannel second = null;
        TcpLink link = null;
        try {
            second = steps.handshake.client ? connectSecond(steps) : awaitSecond(steps);
            steps.done();
            link = new TcpLink(steps.handshake.socket, second, poller, buffers);
            return link;
        } finally {
            if (link == null) {
                buffers.scope().close();
                if (second != null) {
                    Resources.close(second);
                }
            }
        }
    }

    private static SocketChannel connectSecond(Steps steps) throws IOException, Steps.Failed {
        Handshake handshake = steps.handshake;
        ByteBuffer token = handshake.joinToken();
        steps.done();
        SocketChannel second = SocketChannel.open();
        try {
            Sockets.configure(second);
            second.socket().connect(handshake.socket.getRemoteAddress(), Sockets.millisUntil(handshake.deadline));
            Handshake.join(second, token);
            steps.done();
            return second;
        } catch (IOException | Steps.Failed | RuntimeException e) {
            Resources.close(second);
            throw e;
        }
    }

    private SocketChannel awaitSecond(Steps steps) throws IOException, Steps.Failed {
        ByteBuffer token = steps.handshake.joinToken();
        CompletableFuture<SocketChannel> arrival = new CompletableFuture<>();
        expected.put(token, arrival);
        SocketChannel second = null;
        try {
            steps.done();
            steps.done(); // The client has connected. Had it died instead, this would say so at once.
            second = arrival.get(steps.handshake.deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
            return second;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("the endpoint was closed", e);
        } catch (TimeoutException | ExecutionException e) {
            throw new IOException("its second socket never arrived", e);
        } finally {
            expected.remove(token);
            if (second == null && !arrival.cancel(false)) {
                Resources.close(arrival.join());
            }
        }
    }

    /** Hands a socket to the handshake that its token names. A token works once. */
    public void join(ByteBuffer token, SocketChannel socket) throws ProtocolException {
        CompletableFuture<SocketChannel> arrival = expected.remove(token);
        if (arrival == null || !arrival.complete(socket)) {
            throw new ProtocolException("it asked to join a handshake that is not under way");
        }
    }
}
