package io.chagres.ffi.verbs;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.chagres.ffi.generated.posix.posix_h;

/** Prepares the descriptors of event channels. */
final class Descriptors {
    private static final posix_h.fcntl FCNTL = posix_h.fcntl.makeInvoker(JAVA_INT);

    private Descriptors() {}

    /** Reading an event must never block: another thread may have taken the one that woke us. */
    static void makeNonBlocking(int descriptor) {
        int flags = FCNTL.apply(descriptor, posix_h.F_GETFL(), 0);
        if (flags < 0 || FCNTL.apply(descriptor, posix_h.F_SETFL(), flags | posix_h.O_NONBLOCK()) < 0) {
            throw new NativeCallException("fcntl", posix_h.EBADF());
        }
    }
}
