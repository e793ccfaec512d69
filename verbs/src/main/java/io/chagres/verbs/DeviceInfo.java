package io.chagres.verbs;

import java.util.List;

/** A device as it was when it was queried. */
public record DeviceInfo(
        String name, String firmware, long guid, Hardware hardware, Limits limits, List<PortInfo> ports) {
    private static final int AMAZON = 0x1d0f;

    /** Who made the device. The vendor is an IEEE number. */
    public record Hardware(long systemGuid, int vendor, int part, int version) {}

    /**
     * The most that the device offers.
     *
     * @param queueDepth unfinished requests in one send or receive queue
     * @param completions the capacity of one completion queue
     * @param readDepth READs and atomics in flight on one queue pair
     * @param buffers the buffers of one request
     * @param readBuffers the buffers of one READ
     * @param sharedDepth unfinished receives in one shared receive queue; 0 if there are none
     * @param sharedBuffers the buffers of one such receive
     */
    public record Limits(
            long regionBytes,
            int queueDepth,
            int completions,
            int readDepth,
            int buffers,
            int readBuffers,
            int sharedDepth,
            int sharedBuffers,
            int queuePairs,
            int regions,
            boolean atomics) {}

    public DeviceInfo {
        ports = List.copyOf(ports);
    }

    /** False for Amazon's EFA, which looks like InfiniBand but has datagrams only: no reliable connected queue pairs. */
    public boolean hasReliableConnections() {
        return hardware.vendor() != AMAZON;
    }
}
