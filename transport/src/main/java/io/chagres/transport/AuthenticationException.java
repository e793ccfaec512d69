package io.chagres.transport;

/** The two sides hold different secrets, or hold none and run as different users, or the handshake was altered on its way. */
public final class AuthenticationException extends TransportException {
    private static final long serialVersionUID = 1;

    public AuthenticationException(String message) {
        super(message);
    }
}
