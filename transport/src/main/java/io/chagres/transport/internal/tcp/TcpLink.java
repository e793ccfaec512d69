package io.chagres.transport.internal.tcp;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.transport.internal.link.Device;
import io.chagres.transport.internal.link.Lane;
import io.chagres.transport.internal.link.Link;
import io.chagres.transport.internal.link.Poller;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/** The {@code tcp} kind: a socket for each lane, so that the kernel does all the flow control. */
public final class TcpLink implements Link {
    /** All of a connection's native memory. */
    public static final int BUFFER_BYTES = 16 << 10;

    private static final int CONTROL_BYTES = 4 << 10;

    /** How long an orderly close waits for the peer's endpoint thread, which needs one round trip. */
    private static final long LINGER_NANOS = 1_000_000_000;

    private final TcpLane messages;
    private final TcpLane control;
    private final Buffers buffers;
    private volatile long lingerUntil;
    private volatile boolean orderly;

    /** Allocated apart, so that the handshake can still tell the peer when the budget is short. */
    record Buffers(Scope scope, MemorySegment bytes) {
        static Buffers allocate(Budget budget) {
            Scope scope = Scope.openDetached("tcp connection", budget);
            try {
                return new Buffers(scope, scope.allocateUninitialized(BUFFER_BYTES));
            } catch (RuntimeException e) {
                scope.close();
                throw e;
            }
        }
    }

    public TcpLink(SocketChannel first, SocketChannel second, Poller poller, Buffers buffers) throws IOException {
        this.buffers = buffers;
        messages = new TcpLane(first, poller, buffers.bytes().asSlice(CONTROL_BYTES));
        control = new TcpLane(second, poller, buffers.bytes().asSlice(0, CONTROL_BYTES));
    }

    @Override
    public Lane messages() {
        return messages;
    }

    @Override
    public Lane control() {
        return control;
    }

    @Override
    public @Nullable Device device() {
        return null;
    }

    @Override
    public void linger() {
        lingerUntil = System.nanoTime() + LINGER_NANOS;
        orderly = true;
    }

    @Override
    public void endOutput() {
        messages.endOutput();
    }

    @Override
    public void abort() {
        if (orderly) {
            messages.wakeAll();
        } else {
            messages.close();
        }
        control.close();
    }

    /**
     * A socket that is closed with bytes unread, or that gets more afterwards, is reset, and the kernel drops what it has yet
     * to deliver. So the message lane stays open until the peer, which sees the control lane end, has ended its own output.
     */
    @Override
    public void finishClose() {
        if (orderly) {
            messages.discardInput(lingerUntil);
            messages.close();
        }
    }

    @Override
    public void free() {
        buffers.scope().close();
    }
}
