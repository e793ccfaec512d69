package io.chagres.tools.doctor;

import io.chagres.tools.cli.Subcommand;
import io.chagres.tools.network.LinkOptions;
import io.chagres.verbs.DeviceInfo;
import io.chagres.verbs.GidEntry;
import io.chagres.verbs.LocalPort;
import io.chagres.verbs.PortInfo;
import io.chagres.verbs.PortSelector;
import io.chagres.verbs.Verbs;
import io.chagres.verbs.VerbsException;
import java.io.File;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Follows the way from the libraries to a usable GID, as far as it leads. */
final class RdmaChecks {
    private static final String INSTALL = "Install rdma-core (Debian: libibverbs1 ibverbs-providers librdmacm1).";

    private RdmaChecks() {}

    /** Gives the port that would be used, if there is one. */
    static Optional<LocalPort> run(LinkOptions link, Consumer<Finding> findings) {
        Optional<String> missing = Verbs.libraryProblem();
        findings.accept(missing.map(why -> Finding.fail("libibverbs", why, INSTALL))
                .orElse(Finding.ok("libibverbs", "loaded")));
        findings.accept(Verbs.connectionManagerProblem()
                .map(why -> Finding.warn("librdmacm", why, INSTALL + " Only -R and rping need it."))
                .orElse(Finding.ok("librdmacm", "loaded")));
        if (missing.isPresent()) {
            return Optional.empty();
        }
        permissions(new File("/dev/infiniband")).ifPresent(findings);
        List<DeviceInfo> devices;
        try {
            devices = Verbs.devices();
        } catch (VerbsException e) {
            findings.accept(Finding.fail(
                    "devices",
                    Subcommand.describe(e),
                    "Load the card's driver and ib_uverbs; Docker: --device /dev/infiniband. With no card, try"
                            + " 'rdma link add rxe0 type rxe netdev eth0', or use --transport tcp."));
            return Optional.empty();
        }
        findings.accept(Finding.ok(
                "devices",
                String.join(", ", devices.stream().map(DeviceInfo::name).toList())));
        devices.forEach(device -> device.ports().forEach(port -> findings.accept(port(device.name(), port))));
        surroundings(devices, findings);
        try {
            LocalPort chosen = link.choose(null);
            if (devices.stream()
                    .anyMatch(device -> device.name().equals(chosen.device()) && !device.hasReliableConnections())) {
                findings.accept(Finding.fail(
                        "gid", chosen + " is on an EFA", "Choose another device with -d, or use --transport tcp."));
                return Optional.empty();
            }
            findings.accept(gid(chosen));
            return Optional.of(chosen);
        } catch (VerbsException e) {
            findings.accept(Finding.fail(
                    "gid",
                    Subcommand.describe(e),
                    "Bring a port up and give its interface an IP address, or correct -d, -i and -x."));
            return Optional.empty();
        }
    }

    /** Explains what the transport makes of EFA, of other pods' addresses and of several ports. */
    static void surroundings(List<DeviceInfo> devices, Consumer<Finding> findings) {
        for (DeviceInfo device : devices) {
            if (!device.hasReliableConnections()) {
                findings.accept(Finding.warn(
                        "efa",
                        device.name() + " is an AWS EFA, which has no reliable connected (RC) queue pairs",
                        "None is needed: the transport passes over it at once, and uses another device or TCP."));
            }
            long foreign = device.ports().stream()
                    .flatMap(port -> port.gids().stream())
                    .filter(GidEntry::isForeign)
                    .count();
            if (foreign > 0) {
                findings.accept(Finding.ok(
                        "namespace",
                        foreign + " of the GIDs of " + device.name()
                                + " belong to other network namespaces, such as other pods, and are not used"));
            }
        }
        try {
            List<LocalPort> ports = PortSelector.any()
                    .candidates(devices.stream()
                            .filter(DeviceInfo::hasReliableConnections)
                            .toList());
            if (ports.size() > 1) {
                findings.accept(
                        Finding.ok(
                                "port order",
                                ports.stream()
                                                .map(port -> port.device() + " port "
                                                        + port.port().number())
                                                .collect(Collectors.joining(", then "))
                                        + ". The transport begins with the port that has its socket's address, probes it with"
                                        + " a 16 KiB message and a READ, and tries the next if that fails. Test each with -d."));
            }
        } catch (VerbsException e) {
            // The check of the GID reports that no port is usable.
        }
    }

    static Optional<Finding> permissions(File folder) {
        File[] files = folder.listFiles((_, name) -> name.startsWith("uverbs") || name.equals("rdma_cm"));
        if (files == null || files.length == 0) {
            return Optional.empty(); // The check of the devices reports that.
        }
        List<File> denied = Stream.of(files)
                .filter(file -> !file.canRead() || !file.canWrite())
                .sorted()
                .toList();
        return Optional.of(
                denied.isEmpty()
                        ? Finding.ok("permissions", "this user may open " + folder + "/*")
                        : Finding.warn(
                                "permissions",
                                "this user may not read and write " + denied,
                                "chmod 666 them, as the udev rules of rdma-core do, or join their group."));
    }

    static Finding port(String device, PortInfo port) {
        String detail = device + " port " + port.number() + " is " + port.state() + ", " + port.fabric() + ", MTU "
                + port.mtu();
        return switch (port.state()) {
            case ACTIVE -> Finding.ok("port", detail);
            case INIT, ARMED -> Finding.warn("port", detail, "Start a subnet manager (opensm) on this fabric.");
            default ->
                Finding.warn("port", detail, "Check the cable and the switch, and 'ip link set up' its interface.");
        };
    }

    static Finding gid(LocalPort chosen) {
        boolean roce = chosen.port().fabric() == PortInfo.Fabric.ROCE;
        if (roce && chosen.gid().gid().address().isLinkLocalAddress()) {
            return Finding.warn("gid", chosen + " is link-local", "Give its interface a routable IP address.");
        }
        if (chosen.gid().type() == GidEntry.Type.ROCE_V1) {
            return Finding.warn(
                    "gid", chosen + " crosses no router", "Enable RoCE v2 on the card, or choose another with -x.");
        }
        return Finding.ok("gid", chosen.toString());
    }
}
