package io.chagres.transport;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A peer or the way to it failed, or the connection was closed. The message names the peer. */
public class TransportException extends IOException {
    private static final long serialVersionUID = 1;

    public TransportException(String message) {
        super(message);
    }

    @SuppressWarnings("exports") // Users need no annotation at run time or to compile.
    public TransportException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
