package io.chagres.verbs;

/** The process may pin no more memory. Closing other regions makes room; see {@link Memlock}. */
public final class MemlockException extends VerbsException {
    private static final long serialVersionUID = 1L;

    MemlockException(String error, String message) {
        super(error, message);
    }
}
