package io.chagres.transport;

/**
 * Memory that one peer may read or write until this is closed or the connection ends. It stays on
 * loan meanwhile: if its scope closes first, the bytes are not freed or reused. Any thread may call.
 */
public final class Region implements AutoCloseable {
    private final Exports exports;
    private final RemoteRegion remote;

    Region(Exports exports, RemoteRegion remote) {
        this.exports = exports;
        this.remote = remote;
    }

    /** What the peer needs in order to use the region. Send it in a message. */
    public RemoteRegion remote() {
        return remote;
    }

    /**
     * Revokes the region without waiting for the peer. Once this returns the memory is no longer
     * touched, and a read or write that was under way fails on the peer's side.
     */
    @Override
    public void close() {
        exports.revoke(remote.id);
    }

    @Override
    public String toString() {
        return remote.toString();
    }
}
