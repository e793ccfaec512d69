package io.chagres.tools.doctor;

import io.chagres.tools.cli.ExitCodes;
import io.chagres.tools.cli.Json;
import io.chagres.tools.cli.Subcommand;
import io.chagres.verbs.Device;
import io.chagres.verbs.DeviceInfo;
import io.chagres.verbs.GidEntry;
import io.chagres.verbs.PortInfo;
import io.chagres.verbs.Verbs;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Lists the devices, under the names that {@code ibv_devinfo} uses. */
@Command(
        name = "devices",
        description = "Lists the RDMA devices with their ports and GIDs, as ibv_devinfo does.",
        footer = {"%nExamples:", "  chagres devices", "  chagres devices -d mlx5_0 -v --json"})
public final class DevicesCommand extends Subcommand {
    @Option(
            names = {"-d", "--ib-dev"},
            paramLabel = "DEVICE",
            description = "Only this device.")
    private @Nullable String only;

    @Option(
            names = {"-i", "--ib-port"},
            paramLabel = "PORT",
            description = "Only this port.")
    private @Nullable Integer onlyPort;

    @Option(
            names = {"-l", "--list"},
            description = "Only the names.")
    private boolean names;

    @Option(
            names = {"-v", "--verbose"},
            description = "Adds the limits and the counters.")
    private boolean verbose;

    @Override
    protected int run() {
        List<String> found = only != null
                ? List.of(only)
                : Verbs.devices().stream().map(DeviceInfo::name).toList();
        List<Map<String, Object>> devices = new ArrayList<>();
        for (String name : found) {
            try (Device device = Device.open(name)) {
                devices.add(names ? Json.object("hca_id", name) : describe(device));
            }
        }
        devices.forEach(device -> printTree(device, ""));
        printJson(devices);
        return ExitCodes.OK;
    }

    private Map<String, Object> describe(Device device) {
        DeviceInfo info = device.info();
        DeviceInfo.Hardware hardware = info.hardware();
        Map<String, Object> out = Json.object("hca_id", info.name());
        out.put("fw_ver", info.firmware());
        out.put("node_guid", guid(info.guid()));
        out.put("sys_image_guid", guid(hardware.systemGuid()));
        out.put("vendor_id", format("0x%04x", hardware.vendor()));
        out.put("vendor_part_id", hardware.part());
        out.put("hw_ver", format("0x%X", hardware.version()));
        out.put("phys_port_cnt", info.ports().size());
        if (verbose) {
            addLimits(out, info.limits());
        }
        List<PortInfo> ports = onlyPort == null
                ? info.ports()
                : List.of(info.ports()
                        .get((int) range("--ib-port", onlyPort, 1, info.ports().size()) - 1));
        out.put("ports", ports.stream().map(port -> describe(device, port)).toList());
        return out;
    }

    private Map<String, Object> describe(Device device, PortInfo port) {
        PortInfo.Link link = port.link();
        Map<String, Object> out = Json.object("port", port.number());
        out.put("state", "PORT_" + port.state());
        out.put("fabric", port.fabric());
        out.put("link_layer", port.fabric() == PortInfo.Fabric.INFINIBAND ? "InfiniBand" : "Ethernet");
        out.put("max_mtu", link.maxMtu());
        out.put("active_mtu", port.mtu());
        out.put("sm_lid", link.managerLid());
        out.put("port_lid", port.lid());
        out.put("port_lmc", link.lidMaskBits());
        out.put("active_width", link.lanes());
        out.put("active_speed_gbps", link.laneGigabits());
        out.put("max_msg_sz", port.maxMessageBytes());
        out.put("gids", port.gids().stream().map(DevicesCommand::describe).toList());
        out.put(
                "ipoib",
                port.ipInterfaces().stream()
                        .map(ip -> Json.object(
                                "interface",
                                ip.name(),
                                "addresses",
                                ip.addresses().stream()
                                        .map(InetAddress::getHostAddress)
                                        .collect(Collectors.joining(" "))))
                        .toList());
        if (verbose) {
            out.put("counters", device.counters(port.number()));
        }
        return out;
    }

    private static Map<String, Object> describe(GidEntry gid) {
        return Json.object(
                "gid_index", gid.index(), "gid", gid.gid(), "type", gid.type(), "interface", gid.networkInterface());
    }

    private static void addLimits(Map<String, Object> out, DeviceInfo.Limits limits) {
        out.put("max_mr_size", limits.regionBytes());
        out.put("max_mr", limits.regions());
        out.put("max_qp", limits.queuePairs());
        out.put("max_qp_wr", limits.queueDepth());
        out.put("max_sge", limits.buffers());
        out.put("max_sge_rd", limits.readBuffers());
        out.put("max_cqe", limits.completions());
        out.put("max_qp_rd_atom", limits.readDepth());
        out.put("max_srq_wr", limits.sharedDepth());
        out.put("max_srq_sge", limits.sharedBuffers());
        out.put("atomics", limits.atomics());
    }

    private static String guid(long guid) {
        return format("%016x", guid).replaceAll("(.{4})(?!$)", "$1:");
    }

    /** An object's first entry is its heading, and the rest are indented below it. */
    private void printTree(Map<?, ?> object, String indent) {
        String at = indent;
        for (Map.Entry<?, ?> entry : object.entrySet()) {
            if (entry.getValue() instanceof List<?> children) {
                children.forEach(child -> printTree((Map<?, ?>) child, indent + "  "));
            } else if (entry.getValue() instanceof Map<?, ?> counters) {
                counters.forEach((name, value) -> print(format("%-32s %s", indent + "  " + name + ":", value)));
            } else {
                print(format("%-32s %s", at + entry.getKey() + ":", entry.getValue())
                        .stripTrailing());
            }
            at = indent + "  ";
        }
    }
}
