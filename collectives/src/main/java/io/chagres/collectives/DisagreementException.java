package io.chagres.collectives;

/** The ranks made different calls. The message gives what each one said, and no tensor has been changed. */
public final class DisagreementException extends IllegalStateException {
    private static final long serialVersionUID = 1;

    DisagreementException(String message) {
        super(message);
    }
}
