package io.chagres.transport;

import java.util.Locale;

/** What carries a connection's bytes. Later releases may add kinds. */
public enum Kind {
    // The order of declaration is the order of preference.

    /** Rings in shared memory, between processes of one user on one host. */
    SHM,

    /** An RDMA queue pair, on InfiniBand or RoCE. */
    VERBS,

    /** Sockets. It works on every host. */
    TCP;

    /** The name in lower case, as settings and messages spell it. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
