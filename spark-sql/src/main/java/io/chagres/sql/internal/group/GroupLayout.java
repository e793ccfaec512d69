package io.chagres.sql.internal.group;

/** What the tables must know of an aggregation. */
public interface GroupLayout {
    int keyFields();

    int bufferFields();

    /** The bytes of a group's buffer before its first row. */
    byte[] emptyBuffer();

    Merger newMerger();

    /** Whether a key may come out more than once, because a later aggregation merges it with no change to the result. */
    boolean mayRepeatKeys();
}
