package io.chagres.transport;

/**
 * A region's owner refused a read or write, most likely because it has revoked the region. When a
 * network card does the refusing, it also ends the connection.
 */
public final class RegionRefusedException extends TransportException {
    private static final long serialVersionUID = 1;

    RegionRefusedException(String message) {
        super(message);
    }
}
