package io.chagres.transport.internal.link;

/** What a {@link Device} lets a peer do to memory, or does to the peer's. */
public enum Rights {
    READ_ONLY,
    WRITE_ONLY,
    READ_WRITE
}
