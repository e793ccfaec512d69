package io.chagres.transport.internal.handshake;

import java.io.IOException;

/** A handshake's failure for which the API has an exception type of its own. */
public abstract sealed class Rejection extends IOException {
    private static final long serialVersionUID = 1;

    private Rejection(String message) {
        super(message);
    }

    /** The peer did not prove that it may connect. */
    public static final class Unauthenticated extends Rejection {
        private static final long serialVersionUID = 1;

        Unauthenticated(String message) {
            super(message);
        }
    }

    /** No kind that the sides allow can be used. */
    public static final class NoKind extends Rejection {
        private static final long serialVersionUID = 1;

        public NoKind(String message) {
            super(message);
        }
    }
}
