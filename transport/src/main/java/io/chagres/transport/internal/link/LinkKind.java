package io.chagres.transport.internal.link;

import java.util.Locale;

/** The kinds of link, best first. Each has the name of its constant in the API's {@code Kind}. */
public enum LinkKind {
    SHM(3),
    VERBS(2),
    TCP(1);

    /** Its number in the handshake. */
    public final int code;

    LinkKind(int code) {
        this.code = code;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
