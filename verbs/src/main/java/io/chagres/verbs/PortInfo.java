package io.chagres.verbs;

import java.util.List;

/**
 * A port as it was when it was queried.
 *
 * @param number counts from 1
 * @param mtu the active MTU in bytes
 * @param lid the InfiniBand local identifier; 0 on Ethernet
 * @param maxMessageBytes the most that one request may carry
 * @param ipInterfaces empty but on InfiniBand; on Ethernet each GID names its interface
 */
public record PortInfo(
        int number,
        State state,
        Fabric fabric,
        int mtu,
        int lid,
        long maxMessageBytes,
        Link link,
        List<GidEntry> gids,
        List<IpInterface> ipInterfaces) {
    /**
     * The physical side of a port. The lanes and their speed are 0 if unknown.
     *
     * @param managerLid the LID of the InfiniBand subnet manager
     * @param lidMaskBits the LMC: the port answers to two to the power of this many LIDs
     */
    public record Link(int maxMtu, int managerLid, int lidMaskBits, int lanes, double laneGigabits) {}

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
        ipInterfaces = List.copyOf(ipInterfaces);
    }
}
