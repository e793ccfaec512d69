package io.chagres.transport;

/** A kind that one side asked for by name cannot be opened. The message says on which side and why. */
public final class KindUnavailableException extends TransportException {
    private static final long serialVersionUID = 1;

    public KindUnavailableException(String message) {
        super(message);
    }
}
