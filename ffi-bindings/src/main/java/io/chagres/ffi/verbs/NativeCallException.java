package io.chagres.ffi.verbs;

/** A C function reported an error. */
public final class NativeCallException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final String call;
    private final int errno;

    NativeCallException(String call, int errno) {
        super(call + ": " + Errno.name(errno));
        this.call = call;
        this.errno = errno;
    }

    public String call() {
        return call;
    }

    /** The error's name in C, such as {@code ENOMEM}. */
    public String errno() {
        return Errno.name(errno);
    }
}
