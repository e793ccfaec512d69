package io.chagres.tools.network;

import io.chagres.verbs.DeviceInfo;
import io.chagres.verbs.LocalPort;
import io.chagres.verbs.PortSelector;
import io.chagres.verbs.Verbs;
import java.net.InetAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The choice of device and port. The GID's option is each command's own, as the C tools name it differently. */
public final class PortOptions {
    @Option(
            names = {"-d", "--ib-dev"},
            paramLabel = "DEVICE",
            description =
                    "A device (mlx5_0), interface (eth2, ib0) or subnet (10.1.0.0/16). By default, the one with the TCP connection's address, else the best.")
    private @Nullable String device;

    @Option(
            names = {"-i", "--ib-port"},
            paramLabel = "PORT",
            description = "The device's port. By default, the first that is active.")
    private @Nullable Integer port;

    public LocalPort choose(@Nullable Integer gidIndex, @Nullable InetAddress preferred) {
        List<DeviceInfo> devices = Verbs.devices();
        PortSelector selector =
                preferred == null ? PortSelector.any() : PortSelector.any().preferring(preferred);
        String name = device;
        if (name != null) {
            if (name.contains("/") || name.contains(":") || name.matches("[0-9.]+")) {
                selector = selector.subnet(name);
            } else if (devices.stream().anyMatch(found -> found.name().equals(name))) {
                selector = selector.device(name);
            } else {
                selector = selector.networkInterface(name);
            }
        }
        selector = port == null ? selector : selector.port(port);
        return (gidIndex == null ? selector : selector.gidIndex(gidIndex)).choose(devices);
    }
}
