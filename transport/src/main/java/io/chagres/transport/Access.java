package io.chagres.transport;

import org.jspecify.annotations.Nullable;

/** What a peer may do to an exposed region. */
public enum Access {
    READ_ONLY(1),
    WRITE_ONLY(2),
    READ_WRITE(3);

    /** The number on the wire: one bit to read, one to write. */
    final int code;

    Access(int code) {
        this.code = code;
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
