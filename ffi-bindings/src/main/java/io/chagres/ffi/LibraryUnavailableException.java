package io.chagres.ffi;

/** A native library could not be loaded. The message lists what was tried and why each failed. */
public final class LibraryUnavailableException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public LibraryUnavailableException(String message) {
        super(message);
    }
}
