package io.chagres.transport;

import io.chagres.verbs.DeviceInfo;
import io.chagres.verbs.LocalPort;
import io.chagres.verbs.PortInfo;
import io.chagres.verbs.PortSelector;
import io.chagres.verbs.Verbs;
import java.net.InetAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The RDMA ports that an endpoint may use, as they were when it opened. */
record VerbsPorts(List<DeviceInfo> devices, PortSelector selector) {
    /**
     * Takes a device name, an interface or a subnet.
     *
     * @throws io.chagres.verbs.VerbsException if no port fits
     */
    static VerbsPorts find(@Nullable String wanted) {
        List<DeviceInfo> devices = Verbs.devices();
        PortSelector selector = PortSelector.any();
        if (wanted != null) {
            if (wanted.contains("/") || wanted.contains(":") || wanted.matches("[0-9.]+")) {
                selector = selector.subnet(wanted);
            } else if (devices.stream().anyMatch(device -> device.name().equals(wanted))) {
                selector = selector.device(wanted);
            } else {
                selector = selector.networkInterface(wanted);
            }
        }
        selector.choose(devices);
        return new VerbsPorts(devices, selector);
    }

    /** Whether the best port is one whose queue pairs cannot be connected by address. */
    boolean isIwarp() {
        return selector.choose(devices).port().fabric() == PortInfo.Fabric.IWARP;
    }

    /** The port that has the address which a socket left from, since the peer is known to reach it; else the best. */
    LocalPort choose(InetAddress local) {
        return selector.preferring(local).choose(devices);
    }
}
