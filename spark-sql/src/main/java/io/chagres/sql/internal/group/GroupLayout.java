package io.chagres.sql.internal.group;

/** What the tables must know of an aggregation. */
public interface GroupLayout {
    int keyFields();

    int bufferFields();

    /** The bytes of a group's buffer before its first row. */
    byte[] emptyBuffer();

    Merger newMerger();

    /** The most bytes of groups that are updated in place. */
    int smallTableBytes();

    /** Whether a key may come out more than once, because a later aggregation merges it with no change to the result. */
    boolean mayRepeatKeys();
}
