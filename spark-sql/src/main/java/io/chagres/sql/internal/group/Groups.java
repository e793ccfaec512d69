package io.chagres.sql.internal.group;

import java.io.IOException;

/** The records of a finished aggregation. Each is a copy, which stays whole until the next. */
interface Groups {
    /** Moves to the first or next group, if there is one. */
    boolean advance() throws IOException;

    byte[] bytes();

    /** Where the record starts in the bytes. */
    int at();
}
