package io.chagres.verbs;

import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Chooses a device, port and GID. Among the active ports that meet every condition it takes a card before
 * a software device, and then InfiniBand, RoCE v2, RoCE v1 and iWARP in that order, a routable address
 * before a link-local one, and IPv4 before IPv6. GIDs of other network namespaces are passed over. Ties go to the first listed. Immutable.
 */
public final class PortSelector {
    private final String description;
    private final Predicate<LocalPort> condition;
    private final @Nullable Gid preferred;

    private PortSelector(String description, Predicate<LocalPort> condition, @Nullable Gid preferred) {
        this.description = description;
        this.condition = condition;
        this.preferred = preferred;
    }

    public static PortSelector any() {
        return new PortSelector("", _ -> true, null);
    }

    /** Only this device, such as {@code mlx5_0}. */
    public PortSelector device(String name) {
        return and("device " + name, candidate -> candidate.device().equals(name));
    }

    public PortSelector port(int number) {
        return and("port " + number, candidate -> candidate.port().number() == number);
    }

    public PortSelector gidIndex(int index) {
        return and("GID index " + index, candidate -> candidate.gid().index() == index);
    }

    /** Only GIDs of this interface: an Ethernet one such as {@code eth2}, or an IPoIB one such as {@code ib0}. */
    public PortSelector networkInterface(String name) {
        return and(
                "interface " + name,
                candidate -> candidate.gid().networkInterface().equals(name)
                        || ipOverIb(candidate).anyMatch(link -> link.name().equals(name)));
    }

    /** Only GIDs whose own or IPoIB address is in a range such as {@code 10.0.0.0/8}, or is this one address. */
    public PortSelector subnet(String cidr) {
        Subnet subnet = Subnet.parse(cidr);
        return and("subnet " + cidr, candidate -> addresses(candidate).anyMatch(subnet::contains));
    }

    /** Puts a GID with this address of ours before all others, but does not require one. */
    public PortSelector preferring(InetAddress localAddress) {
        return new PortSelector(description, condition, Gid.of(localAddress));
    }

    private static Stream<IpInterface> ipOverIb(LocalPort candidate) {
        return candidate.port().ipInterfaces().stream()
                .filter(link -> link.guid() == candidate.gid().gid().low());
    }

    private static Stream<Gid> addresses(LocalPort candidate) {
        return Stream.concat(
                Stream.of(candidate.gid().gid()),
                ipOverIb(candidate).flatMap(link -> link.addresses().stream()).map(Gid::of));
    }

    private PortSelector and(String text, Predicate<LocalPort> more) {
        return new PortSelector(
                description + (description.isEmpty() ? " with " : " and ") + text, condition.and(more), preferred);
    }

    /**
     * Chooses among this machine's devices.
     *
     * @throws VerbsUnavailableException if none fits; the message lists what there is
     */
    public LocalPort choose() {
        return choose(Verbs.devices());
    }

    /** Like {@link #choose()}, among the given devices. */
    public LocalPort choose(List<DeviceInfo> devices) {
        return candidates(devices).getFirst();
    }

    /**
     * Every port that fits, best first, each with its best GID. Try the next if one does not reach a peer.
     *
     * @throws VerbsUnavailableException if none fits; the message lists what there is
     */
    public List<LocalPort> candidates(List<DeviceInfo> devices) {
        List<LocalPort> fitting = new ArrayList<>();
        StringBuilder seen = new StringBuilder();
        for (DeviceInfo device : devices) {
            for (PortInfo port : device.ports()) {
                seen.append("\n  %s port %s is %s with %s"
                        .formatted(device.name(), port.number(), port.state(), port.gids()));
                port.ipInterfaces().forEach(link -> seen.append(", " + link.name() + " " + link.addresses()));
                for (GidEntry gid : port.gids()) {
                    LocalPort candidate = new LocalPort(device.name(), port, gid);
                    if (isUsable(candidate) && condition.test(candidate)) {
                        fitting.add(candidate);
                    }
                }
            }
        }
        fitting.sort(order());
        if (fitting.isEmpty()) {
            throw new VerbsUnavailableException(
                    "there is no active RDMA port" + description + ". Found:" + (seen.isEmpty() ? " no device" : seen));
        }
        Map<String, LocalPort> best = new LinkedHashMap<>();
        fitting.forEach(
                port -> best.putIfAbsent(port.device() + "/" + port.port().number(), port));
        return List.copyOf(best.values());
    }

    private static boolean isUsable(LocalPort candidate) {
        Gid gid = candidate.gid().gid();
        // An unassigned InfiniBand slot is the subnet prefix alone.
        boolean empty = gid.low() == 0 && (gid.high() == 0 || candidate.port().fabric() == PortInfo.Fabric.INFINIBAND);
        return candidate.port().state() == PortInfo.State.ACTIVE
                && !empty
                && !candidate.gid().isForeign();
    }

    private Comparator<LocalPort> order() {
        // False sorts first.
        return Comparator.comparing((LocalPort c) -> addresses(c).noneMatch(address -> address.equals(preferred)))
                .thenComparing(c -> c.device().startsWith("rxe") || c.device().startsWith("siw"))
                .thenComparing(c -> c.port().fabric())
                .thenComparing(c -> c.gid().type() == GidEntry.Type.ROCE_V1)
                .thenComparing(c -> c.gid().gid().address().isLinkLocalAddress())
                .thenComparing(c -> !c.gid().gid().isIpv4());
    }

    @Override
    public String toString() {
        return "any port" + description;
    }
}
