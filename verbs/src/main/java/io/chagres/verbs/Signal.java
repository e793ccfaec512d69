package io.chagres.verbs;

/** When a SEND, WRITE or READ reports a completion. Receives always do. */
public enum Signal {
    ALWAYS,
    /**
     * Unsignaled, which saves the device a write. The request keeps its place in the queue, and its
     * region's memory, until a later one is polled. Now and then one is signaled in secret, so that polling
     * always makes room again.
     */
    ON_ERROR
}
