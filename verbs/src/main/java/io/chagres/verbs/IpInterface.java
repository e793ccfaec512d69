package io.chagres.verbs;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * An IP over InfiniBand interface, such as {@code ib0}. InfiniBand's GIDs are no IP addresses, so this is
 * what ties a port to an interface and a subnet.
 *
 * @param guid the low half of the GID that it runs on
 */
public record IpInterface(String name, long guid, List<InetAddress> addresses) {
    /** Such a link address is a queue pair number and a GID. Ethernet's has 6 bytes. */
    private static final int LINK_ADDRESS_BYTES = 20;

    public IpInterface {
        addresses = List.copyOf(addresses);
    }

    static List<IpInterface> all() {
        return scan(Path.of("/sys/class/net"), IpInterface::addressesOf);
    }

    static List<IpInterface> scan(Path folder, Function<String, List<InetAddress>> addresses) {
        try (Stream<Path> links = Files.list(folder)) {
            return links.sorted().flatMap(link -> read(link, addresses)).toList();
        } catch (IOException e) {
            return List.of(); // Without sysfs, ports are still chosen by device.
        }
    }

    private static Stream<IpInterface> read(Path link, Function<String, List<InetAddress>> addresses) {
        byte[] bytes;
        try {
            bytes = HexFormat.ofDelimiter(":")
                    .parseHex(Files.readString(link.resolve("address"), ISO_8859_1)
                            .strip());
        } catch (IOException | IllegalArgumentException e) {
            return Stream.empty(); // It has just gone, or is no interface.
        }
        if (bytes.length != LINK_ADDRESS_BYTES) {
            return Stream.empty();
        }
        String name = link.getFileName().toString();
        long guid = ByteBuffer.wrap(bytes).getLong(LINK_ADDRESS_BYTES - Long.BYTES);
        return Stream.of(new IpInterface(name, guid, addresses.apply(name)));
    }

    private static List<InetAddress> addressesOf(String name) {
        try {
            NetworkInterface found = NetworkInterface.getByName(name);
            return found == null ? List.of() : found.inetAddresses().toList();
        } catch (SocketException e) {
            return List.of();
        }
    }
}
