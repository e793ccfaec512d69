package io.chagres.transport;

/** A wait reached its deadline. {@link Connection#isOpen()} tells whether the connection survived it. */
public final class TransportTimeoutException extends TransportException {
    private static final long serialVersionUID = 1;

    public TransportTimeoutException(String message) {
        super(message);
    }
}
