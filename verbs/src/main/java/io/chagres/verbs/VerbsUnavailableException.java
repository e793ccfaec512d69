package io.chagres.verbs;

/** This machine lacks the libraries, or the device or port that was asked for. */
public final class VerbsUnavailableException extends VerbsException {
    private static final long serialVersionUID = 1L;

    VerbsUnavailableException(String message) {
        super("ENODEV", message);
    }
}
