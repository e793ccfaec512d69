package io.chagres.transport;

/** The next message does not fit the buffer. It is still the next message: a larger buffer receives it. */
public final class MessageTooLongException extends TransportException {
    private static final long serialVersionUID = 1;

    private final long length;

    MessageTooLongException(String peer, long length, long capacity) {
        super("receive: the next message from " + peer + " has " + length + " bytes, but the buffer holds " + capacity
                + ". Pass a larger buffer or close the connection.");
        this.length = length;
    }

    /** The length that the peer announced. Check it against a limit before allocating that much. */
    public long length() {
        return length;
    }
}
