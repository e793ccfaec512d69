package io.chagres.transport;

import io.chagres.transport.internal.link.Rights;
import org.jspecify.annotations.Nullable;

/** What a peer may do to an exposed region. */
public enum Access {
    /** The peer may read. */
    READ_ONLY(1, Rights.READ_ONLY),
    /** The peer may write. */
    WRITE_ONLY(2, Rights.WRITE_ONLY),
    /** The peer may do both. */
    READ_WRITE(3, Rights.READ_WRITE);

    /** The number on the wire: one bit to read, one to write. */
    final int code;

    final Rights rights;

    Access(int code, Rights rights) {
        this.code = code;
        this.rights = rights;
    }

    static @Nullable Access ofCode(int code) {
        return switch (code) {
            case 1 -> READ_ONLY;
            case 2 -> WRITE_ONLY;
            case 3 -> READ_WRITE;
            default -> null;
        };
    }

    boolean allows(Access wanted) {
        return (code & wanted.code) == wanted.code;
    }
}
