package io.chagres.transport;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A peer or the way to it failed, or the connection was closed. The message names the peer. */
public class TransportException extends IOException {
    private static final long serialVersionUID = 1;

    private boolean whileSending;

    public TransportException(String message) {
        super(message);
    }

    @SuppressWarnings("exports") // Users need no annotation at run time or to compile.
    public TransportException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }

    /** Whether a send failed. For an {@link Connection#exchange exchange} with two peers, this tells which is at fault. */
    public boolean whileSending() {
        return whileSending;
    }

    TransportException during(String operation) {
        whileSending = operation.equals("send");
        return this;
    }
}
