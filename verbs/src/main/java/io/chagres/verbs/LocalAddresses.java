package io.chagres.verbs;

import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The IP addresses of this network namespace, by interface. The kernel's GID table also has the rows of other
 * namespaces, such as other pods on the host, and names a row's interface by an index that one of ours may share.
 */
record LocalAddresses(Map<String, List<InetAddress>> byInterface) {
    static LocalAddresses find() {
        Map<String, List<InetAddress>> found = new HashMap<>();
        try {
            NetworkInterface.networkInterfaces()
                    .forEach(link ->
                            found.put(link.getName(), link.inetAddresses().toList()));
        } catch (SocketException e) {
            // The JDK says so when no interface has an address.
        }
        return new LocalAddresses(found);
    }

    /** The entry, without its interface if its address shows that it is another namespace's. */
    GidEntry check(GidEntry entry) {
        InetAddress address = entry.gid().address();
        boolean assigned = byInterface.values().stream().anyMatch(addresses -> addresses.contains(address));
        // A card has a link-local GID even where IPv6 is off, and a JVM that prefers IPv4 sees no other addresses.
        boolean unknowable = !entry.gid().isIpv4()
                && byInterface.getOrDefault(entry.networkInterface(), List.of()).stream()
                        .noneMatch(Inet6Address.class::isInstance);
        return entry.type() == GidEntry.Type.INFINIBAND || assigned || unknowable
                ? entry
                : new GidEntry(entry.index(), entry.gid(), entry.type(), "");
    }
}
