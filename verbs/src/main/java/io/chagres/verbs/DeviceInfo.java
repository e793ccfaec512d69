package io.chagres.verbs;

import java.util.List;

/** A device as it was when it was queried. */
public record DeviceInfo(String name, String firmware, long guid, Limits limits, List<PortInfo> ports) {
    /**
     * The most that the device offers.
     *
     * @param queueDepth unfinished requests in one send or receive queue
     * @param completions the capacity of one completion queue
     * @param readDepth READs in flight on one queue pair
     */
    public record Limits(long regionBytes, int queueDepth, int completions, int readDepth) {}

    public DeviceInfo {
        ports = List.copyOf(ports);
    }
}
