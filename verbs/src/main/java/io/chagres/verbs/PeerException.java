package io.chagres.verbs;

/** The peer could not be reached, refused, or went away. */
public final class PeerException extends VerbsException {
    private static final long serialVersionUID = 1L;

    PeerException(String error, String message) {
        super(error, message);
    }
}
