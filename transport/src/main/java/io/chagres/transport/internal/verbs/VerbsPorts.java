package io.chagres.transport.internal.verbs;

import io.chagres.transport.internal.handshake.Rejection;
import io.chagres.verbs.DeviceInfo;
import io.chagres.verbs.GidEntry;
import io.chagres.verbs.LocalPort;
import io.chagres.verbs.PortInfo;
import io.chagres.verbs.PortSelector;
import io.chagres.verbs.VerbsUnavailableException;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The RDMA ports that an endpoint may use, as they were when it opened, in the order to try. Any thread may call. */
final class VerbsPorts {
    /** The most ports that a side offers, and the most pairs of them that are tried. */
    static final int MOST = 4;

    private final List<DeviceInfo> devices;
    private final PortSelector selector;

    /** Ports that did not reach a peer which another port did. They are tried last. */
    private final Set<LocalPort> failed = ConcurrentHashMap.newKeySet();

    /** Which of our ports and of the peer's, as places in the two lists. */
    record Pair(int ours, int theirs) {}

    /**
     * Takes a device name, an interface or a subnet.
     *
     * @throws io.chagres.verbs.VerbsException if no port fits
     * @throws Rejection.NoKind if those that fit cannot carry our connections
     */
    VerbsPorts(List<DeviceInfo> all, @Nullable String wanted) throws Rejection.NoKind {
        selector = selector(all, wanted);
        List<LocalPort> fitting = selector.candidates(all);
        devices = all.stream()
                .filter(DeviceInfo::hasReliableConnections)
                .filter(device -> device.ports().stream().noneMatch(port -> port.fabric() == PortInfo.Fabric.IWARP))
                .toList();
        if (fitting.stream().noneMatch(port -> devices.stream().anyMatch(device -> has(device, port)))) {
            LocalPort best = fitting.getFirst();
            throw new Rejection.NoKind(
                    best.port().fabric() == PortInfo.Fabric.IWARP
                            ? "the RDMA device is iWARP, and only InfiniBand and RoCE are supported"
                            : "the RDMA device " + best.device()
                                    + " is an AWS EFA, which has no reliable connected (RC) queue pairs");
        }
    }

    private static boolean has(DeviceInfo device, LocalPort port) {
        return device.name().equals(port.device());
    }

    private static PortSelector selector(List<DeviceInfo> devices, @Nullable String wanted) {
        PortSelector any = PortSelector.any();
        if (wanted == null) {
            return any;
        }
        if (wanted.contains("/") || wanted.contains(":") || wanted.matches("[0-9.]+")) {
            return any.subnet(wanted);
        }
        return devices.stream().anyMatch(device -> device.name().equals(wanted))
                ? any.device(wanted)
                : any.networkInterface(wanted);
    }

    /**
     * First comes the port that has the address which a socket left from, since the peer is known to reach it. The other ports
     * follow, and then their other interfaces, because RoCE may work on only one of a port's VLANs.
     */
    List<LocalPort> candidates(InetAddress local) {
        Set<LocalPort> last = Set.copyOf(failed);
        PortSelector preferring = selector.preferring(local);
        Stream<LocalPort> onEachInterface = devices.stream()
                .flatMap(device -> device.ports().stream())
                .flatMap(port -> port.gids().stream())
                .map(GidEntry::networkInterface)
                .filter(name -> !name.isEmpty())
                .distinct()
                .flatMap(name -> fitting(preferring.networkInterface(name)));
        return Stream.concat(preferring.candidates(devices).stream(), onEachInterface)
                .distinct()
                .sorted(Comparator.comparing(last::contains))
                .limit(MOST)
                .toList();
    }

    private Stream<LocalPort> fitting(PortSelector narrowed) {
        try {
            return narrowed.candidates(devices).stream();
        } catch (VerbsUnavailableException e) {
            return Stream.empty();
        }
    }

    /** Notes which port reached a peer, after those that did not. */
    void reached(LocalPort port, List<LocalPort> triedBefore) {
        failed.addAll(triedBefore);
        failed.remove(port);
    }

    /** Ports can reach each other only if they have the same number here. */
    static byte family(LocalPort port) {
        return (byte)
                (port.port().fabric() == PortInfo.Fabric.INFINIBAND
                        ? 1
                        : port.gid().gid().isIpv4() ? 2 : 3);
    }

    /** The pairs to try, best first. Both sides work out the same ones from the families of their ports. */
    static List<Pair> pairs(byte[] ours, byte[] theirs, boolean client) {
        List<Pair> pairs = new ArrayList<>();
        for (int i = 0; i < ours.length; i++) {
            for (int j = 0; j < theirs.length; j++) {
                if (ours[i] == theirs[j]) {
                    pairs.add(new Pair(i, j));
                }
            }
        }
        // Hosts of a cluster are mostly cabled alike, so ports in the same place come before crossed ones.
        return pairs.stream()
                .sorted(Comparator.comparing((Pair pair) -> pair.ours != pair.theirs)
                        .thenComparingInt(pair -> pair.ours + pair.theirs)
                        .thenComparingInt(pair -> client ? pair.ours : pair.theirs))
                .limit(MOST)
                .toList();
    }
}
