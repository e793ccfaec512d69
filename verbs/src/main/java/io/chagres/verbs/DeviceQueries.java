package io.chagres.verbs;

import io.chagres.ffi.verbs.IbvContext;
import io.chagres.verbs.internal.Checks;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Reads a device's attributes, tables and counters. The caller keeps the device open meanwhile. */
final class DeviceQueries {
    private static final System.Logger LOG = System.getLogger(DeviceQueries.class.getName());

    /** The top bit of a partition key tells full from limited membership of the same partition. */
    private static final int PARTITION_BITS = 0x7fff;

    private final String name;
    private final IbvContext context;
    private final IbvContext.DeviceAttributes device;
    private final DeviceInfo.Limits limits;

    DeviceQueries(String name, IbvContext context) {
        this.name = name;
        this.context = context;
        device = Failures.get("query " + name, context::queryDevice);
        limits = new DeviceInfo.Limits(
                device.maxRegionBytes(),
                device.maxQueueDepth(),
                device.maxCompletions(),
                device.maxReadDepth(),
                device.maxBuffers(),
                device.maxReadBuffers() == 0
                        ? device.maxBuffers()
                        : device.maxReadBuffers(), // Some drivers leave it out.
                device.maxSharedDepth(),
                device.maxSharedBuffers(),
                device.maxQueuePairs(),
                device.maxRegions(),
                device.atomics());
    }

    DeviceInfo.Limits limits() {
        return limits;
    }

    IbvContext.PortAttributes port(int number) {
        Checks.range(name, "port", number, 1, device.ports());
        return Failures.get("query port " + number + " of " + name, () -> context.queryPort(number));
    }

    DeviceInfo info() {
        List<IbvContext.PortAttributes> attributes = new ArrayList<>();
        for (int number = 1; number <= device.ports(); number++) {
            attributes.add(port(number));
        }
        int slots = attributes.stream()
                .mapToInt(IbvContext.PortAttributes::gidSlots)
                .sum();
        List<IbvContext.GidEntry> gids = Failures.get("read the GIDs of " + name, () -> context.queryGids(slots));
        List<PortInfo> ports = new ArrayList<>();
        for (IbvContext.PortAttributes port : attributes) {
            ports.add(describe(ports.size() + 1, port, gids));
        }
        DeviceInfo.Hardware hardware =
                new DeviceInfo.Hardware(device.systemGuid(), device.vendor(), device.part(), device.version());
        return new DeviceInfo(name, device.firmware(), device.guid(), hardware, limits, ports);
    }

    private PortInfo describe(int number, IbvContext.PortAttributes port, List<IbvContext.GidEntry> allGids) {
        GidEntry.Type[] types = GidEntry.Type.values();
        List<GidEntry> gids = allGids.stream()
                .filter(gid -> gid.port() == number && gid.type() < types.length)
                .map(gid -> new GidEntry(
                        gid.index(), new Gid(gid.high(), gid.low()), types[gid.type()], gid.networkInterface()))
                .map(LocalAddresses.find()::check)
                .toList();
        PortInfo.State[] states = PortInfo.State.values();
        PortInfo.Fabric fabric = context.isIwarp()
                ? PortInfo.Fabric.IWARP
                : port.ethernet() ? PortInfo.Fabric.ROCE : PortInfo.Fabric.INFINIBAND;
        List<IpInterface> interfaces = fabric != PortInfo.Fabric.INFINIBAND
                ? List.of()
                : IpInterface.all().stream()
                        .filter(link -> gids.stream().anyMatch(gid -> gid.gid().low() == link.guid()))
                        .toList();
        return new PortInfo(
                number,
                port.state() < states.length ? states[port.state()] : PortInfo.State.UNKNOWN,
                fabric,
                port.mtuBytes(),
                port.lid(),
                port.maxMessageBytes(),
                new PortInfo.Link(
                        port.maxMtuBytes(),
                        port.managerLid(),
                        port.lidMaskBits(),
                        lanes(port.widthCode()),
                        laneGigabits(port.speedCode())),
                gids,
                interfaces);
    }

    private static int lanes(int widthCode) {
        return switch (widthCode) {
            case 1 -> 1;
            case 2 -> 4;
            case 4 -> 8;
            case 8 -> 12;
            case 16 -> 2;
            default -> 0;
        };
    }

    private static double laneGigabits(int speedCode) {
        return switch (speedCode) {
            case 1 -> 2.5;
            case 2 -> 5;
            case 4, 8 -> 10;
            case 16 -> 14;
            case 32 -> 25;
            case 64 -> 50;
            case 128 -> 100;
            default -> 0;
        };
    }

    /** Where a key is in the port's table: the very key if it is there, else its partition's other one. */
    int partitionKeyIndex(int port, int key) {
        List<String> present = new ArrayList<>();
        int found = -1;
        int slots = port(port).partitionKeySlots();
        for (int i = 0; i < slots; i++) {
            int index = i;
            int entry =
                    Failures.get("read the partition keys of " + name, () -> context.queryPartitionKey(port, index));
            if (entry == key) {
                return index;
            }
            if ((entry & PARTITION_BITS) != 0) {
                present.add("0x%04x".formatted(entry));
                found = ((entry ^ key) & PARTITION_BITS) == 0 ? index : found;
            }
        }
        if (found < 0) {
            throw new IllegalArgumentException("createQueuePair: port %s of %s has no partition key 0x%04x; it has %s"
                    .formatted(port, name, key, present));
        }
        return found;
    }

    Map<String, Long> counters(int port) {
        Checks.range(name, "port", port, 1, device.ports());
        Map<String, Long> counters = new TreeMap<>();
        for (String folder : List.of("counters", "hw_counters")) {
            try (Stream<Path> files = Files.list(Path.of(context.sysfsPath(), "ports", "" + port, folder))) {
                files.forEach(file -> readCounter(file, counters));
            } catch (IOException e) {
                LOG.log(System.Logger.Level.DEBUG, "{0} has no {1}: {2}", name, folder, e); // Few drivers have both.
            }
        }
        counters.remove("lifespan"); // A setting among the counters.
        return Collections.unmodifiableMap(counters);
    }

    private static void readCounter(Path file, Map<String, Long> counters) {
        try {
            counters.put(
                    file.getFileName().toString(),
                    Long.parseUnsignedLong(Files.readString(file).strip()));
        } catch (IOException | NumberFormatException e) {
            LOG.log(System.Logger.Level.DEBUG, "cannot read {0}: {1}", file, e); // Virtual functions say "N/A".
        }
    }
}
