package io.chagres.ffi.verbs;

import static java.util.Map.entry;

import io.chagres.ffi.generated.posix.posix_h;
import java.util.Map;

/** The names of the error numbers that rdma-core and the kernel's drivers give. */
public final class Errno {
    private static final Map<Integer, String> NAMES = Map.ofEntries(
            entry(posix_h.EACCES(), "EACCES"),
            entry(posix_h.EADDRINUSE(), "EADDRINUSE"),
            entry(posix_h.EADDRNOTAVAIL(), "EADDRNOTAVAIL"),
            entry(posix_h.EAFNOSUPPORT(), "EAFNOSUPPORT"),
            entry(posix_h.EAGAIN(), "EAGAIN"),
            entry(posix_h.EBADF(), "EBADF"),
            entry(posix_h.EBUSY(), "EBUSY"),
            entry(posix_h.ECONNREFUSED(), "ECONNREFUSED"),
            entry(posix_h.ECONNRESET(), "ECONNRESET"),
            entry(posix_h.EFAULT(), "EFAULT"),
            entry(posix_h.EHOSTUNREACH(), "EHOSTUNREACH"),
            entry(posix_h.EINTR(), "EINTR"),
            entry(posix_h.EINVAL(), "EINVAL"),
            entry(posix_h.EIO(), "EIO"),
            entry(posix_h.EMFILE(), "EMFILE"),
            entry(posix_h.ENETDOWN(), "ENETDOWN"),
            entry(posix_h.ENETUNREACH(), "ENETUNREACH"),
            entry(posix_h.ENFILE(), "ENFILE"),
            entry(posix_h.ENODATA(), "ENODATA"),
            entry(posix_h.ENODEV(), "ENODEV"),
            entry(posix_h.ENOENT(), "ENOENT"),
            entry(posix_h.ENOMEM(), "ENOMEM"),
            entry(posix_h.ENOSPC(), "ENOSPC"),
            entry(posix_h.ENOSYS(), "ENOSYS"),
            entry(posix_h.ENOTCONN(), "ENOTCONN"),
            entry(posix_h.EOPNOTSUPP(), "EOPNOTSUPP"),
            entry(posix_h.EPERM(), "EPERM"),
            entry(posix_h.ETIMEDOUT(), "ETIMEDOUT"));

    private Errno() {}

    /** Takes either sign, because some providers negate the number. */
    public static String name(int errno) {
        return NAMES.getOrDefault(errno < 0 ? -errno : errno, "errno " + errno);
    }
}
