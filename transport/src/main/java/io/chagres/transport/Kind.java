package io.chagres.transport;

import java.util.Locale;

/** What carries a connection's bytes. Later releases may add kinds. */
public enum Kind {
    /** Rings in shared memory, between processes of one user on one host. */
    SHM(3),

    /** An RDMA queue pair, on InfiniBand or RoCE. */
    VERBS(2),

    /** Sockets. It works on every host. */
    TCP(1);

    /** The number on the wire. The declaration order is the order of preference. */
    final int code;

    Kind(int code) {
        this.code = code;
    }

    /** The name in lower case, as settings and messages spell it. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
