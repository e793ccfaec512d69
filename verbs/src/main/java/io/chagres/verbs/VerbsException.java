package io.chagres.verbs;

/** The device, the kernel or the peer failed. The message gives the call, the error and the likely remedy. */
public sealed class VerbsException extends RuntimeException
        permits MemlockException, PeerException, VerbsUnavailableException {
    private static final long serialVersionUID = 1L;

    private final String error;

    /** The C function that failed, or "" if the failure is a completion's or an event's. */
    final String call;

    VerbsException(String error, String message) {
        this("", error, message);
    }

    VerbsException(String call, String error, String message) {
        super(message);
        this.call = call;
        this.error = error;
    }

    /** The name of the errno, completion status or connection event, such as {@code ENOMEM}. */
    public String error() {
        return error;
    }
}
