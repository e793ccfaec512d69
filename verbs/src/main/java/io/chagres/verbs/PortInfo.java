package io.chagres.verbs;

import java.util.List;

/**
 * A port as it was when it was queried.
 *
 * @param number counts from 1
 * @param mtu the active MTU in bytes
 * @param lid the InfiniBand local identifier; 0 on Ethernet
 * @param maxMessageBytes the most that one request may carry
 */
public record PortInfo(
        int number, State state, Fabric fabric, int mtu, int lid, long maxMessageBytes, List<GidEntry> gids) {
    /** In the order of {@code ibv_port_state}. Only an active port carries data. */
    public enum State {
        UNKNOWN,
        DOWN,
        INIT,
        ARMED,
        ACTIVE,
        ACTIVE_DEFER
    }

    /** What the port speaks. iWARP connects only through {@link RdmaConnection}. */
    public enum Fabric {
        INFINIBAND,
        ROCE,
        IWARP
    }

    public PortInfo {
        gids = List.copyOf(gids);
    }
}
