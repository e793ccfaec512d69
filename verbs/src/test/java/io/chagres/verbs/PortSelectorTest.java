package io.chagres.verbs;

import static io.chagres.verbs.GidEntry.Type.INFINIBAND;
import static io.chagres.verbs.GidEntry.Type.ROCE_V1;
import static io.chagres.verbs.GidEntry.Type.ROCE_V2;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.verbs.PortInfo.Fabric;
import io.chagres.verbs.PortInfo.State;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PortSelectorTest {
    private static final PortInfo.Link LINK = new PortInfo.Link(4096, 0, 0, 4, 25);
    private static final PortSelector ANY = PortSelector.any();

    /** As in a container: holes, and both versions of RoCE for each address. */
    private static final DeviceInfo FIRST = device(
            "mlx5_0",
            roce(
                    1,
                    gid(0, "fe80::1", ROCE_V1, "eth0"),
                    gid(1, "fe80::1", ROCE_V2, "eth0"),
                    gid(3, "169.254.0.1", ROCE_V2, "eth0"),
                    gid(5, "fd00::1", ROCE_V2, "eth0"),
                    gid(8, "10.0.0.1", ROCE_V1, "eth0"),
                    gid(9, "10.0.0.1", ROCE_V2, "eth0"),
                    gid(13, "10.0.128.1", ROCE_V2, "eth0.7")));

    private static final DeviceInfo SECOND = device(
            "mlx5_1",
            port(1, State.DOWN, Fabric.ROCE, gid(3, "192.168.0.1", ROCE_V2, "eth1")),
            roce(2, gid(3, "192.168.1.1", ROCE_V2, "eth2")));

    private static GidEntry gid(int index, String address, GidEntry.Type type, String networkInterface) {
        return new GidEntry(index, Gid.of(InetAddress.ofLiteral(address)), type, networkInterface);
    }

    private static PortInfo port(int number, State state, Fabric fabric, GidEntry... gids) {
        return new PortInfo(number, state, fabric, 4096, 0, 1L << 30, LINK, List.of(gids), List.of());
    }

    private static PortInfo roce(int number, GidEntry... gids) {
        return port(number, State.ACTIVE, Fabric.ROCE, gids);
    }

    private static DeviceInfo device(String name, PortInfo... ports) {
        return new DeviceInfo(name, "", 0, null, null, List.of(ports));
    }

    private static String choice(PortSelector selector, DeviceInfo... devices) {
        LocalPort port = selector.choose(List.of(devices));
        return port.device() + "/" + port.port().number() + "/" + port.gid().index();
    }

    @Test
    void anIpOverIbInterfaceOrSubnetNamesItsPort(@TempDir Path sysfs) throws Exception {
        String prefix = "80:00:02:08:fe:80:00:00:00:00:00:00:00:00:00:00:00:00:00:";
        Files.writeString(Files.createDirectory(sysfs.resolve("ib1")).resolve("address"), prefix + "0b\n");
        Files.writeString(Files.createDirectory(sysfs.resolve("eth0")).resolve("address"), "02:00:00:00:00:0b\n");
        Files.writeString(sysfs.resolve("bonding_masters"), "");
        InetAddress address = InetAddress.ofLiteral("172.16.0.5");
        List<IpInterface> found = IpInterface.scan(sysfs, _ -> List.of(address));
        assertThat(found).containsExactly(new IpInterface("ib1", 0xb, List.of(address)));

        List<GidEntry> gids = List.of(gid(0, "fe80::c", INFINIBAND, ""), gid(1, "fe80::b", INFINIBAND, ""));
        List<DeviceInfo> cards = List.of(
                device("mlx5_0", port(1, State.ACTIVE, Fabric.INFINIBAND, gid(0, "fe80::a", INFINIBAND, ""))),
                device(
                        "mlx5_1",
                        new PortInfo(1, State.ACTIVE, Fabric.INFINIBAND, 4096, 7, 1L << 30, LINK, gids, found)));
        for (PortSelector selector :
                List.of(ANY.networkInterface("ib1"), ANY.subnet("172.16.0.0/12"), ANY.preferring(address))) {
            assertThat(selector.choose(cards).toString()).startsWith("mlx5_1 port 1 GID 1");
        }
        assertThatThrownBy(() -> ANY.networkInterface("ib0").choose(cards)).hasMessageContaining("ib1 [/172.16.0.5]");
    }

    @Test
    void aPodUsesOnlyTheGidsOfItsOwnNamespace() {
        List<InetAddress> ours = List.of(InetAddress.ofLiteral("10.0.0.7"), InetAddress.ofLiteral("fe80::7"));
        LocalAddresses pod = new LocalAddresses(Map.of("net1", ours));
        // Other pods' interfaces have no name here, or the name of ours if they share its index.
        GidEntry[] table = Stream.of(
                        gid(1, "10.0.0.5", ROCE_V2, ""),
                        gid(2, "fe80::6", ROCE_V2, "net1"),
                        gid(3, "10.0.0.6", ROCE_V2, "net1"),
                        gid(4, "fe80::7", ROCE_V2, "net1"),
                        gid(5, "10.0.0.7", ROCE_V2, "net1"))
                .map(pod::check)
                .toArray(GidEntry[]::new);
        DeviceInfo card = device("mlx5_0", roce(1, table));

        assertThat(table).extracting(GidEntry::isForeign).containsExactly(true, true, true, false, false);
        for (PortSelector selector : List.of(ANY, ANY.subnet("10.0.0.0/24"), ANY.networkInterface("net1"))) {
            assertThat(choice(selector, card)).isEqualTo("mlx5_0/1/5");
        }
        assertThatThrownBy(() -> choice(ANY.gidIndex(3), card)).hasMessageContaining("of another network namespace");
    }

    @Test
    void theLinkLocalGidOfAnInterfaceWithoutIpv6IsKept() {
        LocalAddresses host = new LocalAddresses(Map.of("eth0", List.of(InetAddress.ofLiteral("10.0.0.1"))));
        assertThat(host.check(gid(1, "fe80::1", ROCE_V2, "eth0")).isForeign()).isFalse();
    }

    @Test
    void theCandidatesAreTheBestGidOfEachActivePort() {
        assertThat(ANY.candidates(List.of(FIRST, SECOND)))
                .extracting(port -> port.device() + "/" + port.gid().index())
                .containsExactly("mlx5_0/9", "mlx5_1/3");
    }

    @Test
    void takesRoutableIpv4OnRoceV2() {
        assertThat(choice(ANY, FIRST, SECOND)).isEqualTo("mlx5_0/1/9");
        assertThat(choice(ANY, SECOND, FIRST)).isEqualTo("mlx5_1/2/3");
    }

    @Test
    void withoutIpv4TakesRoutableIpv6AndThenLinkLocal() {
        GidEntry old = gid(0, "fe80::1", ROCE_V1, "eth0");
        GidEntry local = gid(1, "fe80::1", ROCE_V2, "eth0");
        GidEntry empty = gid(2, "::", ROCE_V2, "");
        GidEntry global = gid(7, "fd00::1", ROCE_V2, "eth0");
        assertThat(choice(ANY, device("d", roce(1, old, local, empty, global)))).isEqualTo("d/1/7");
        assertThat(choice(ANY, device("d", roce(1, old, local, empty)))).isEqualTo("d/1/1");
    }

    @Test
    void takesInfinibandFirstAndSoftwareLast() {
        DeviceInfo infiniband = device(
                "mlx5_2",
                port(
                        1,
                        State.ACTIVE,
                        Fabric.INFINIBAND,
                        gid(0, "fe80::", INFINIBAND, ""),
                        gid(1, "fe80::2", INFINIBAND, "")));
        DeviceInfo software = device("rxe0", roce(1, gid(1, "10.9.0.1", ROCE_V2, "eth9")));
        assertThat(choice(ANY, software, FIRST, infiniband)).isEqualTo("mlx5_2/1/1");
        assertThat(choice(ANY, software, FIRST)).isEqualTo("mlx5_0/1/9");
    }

    @Test
    void conditionsNarrowTheChoice() {
        assertThat(choice(ANY.device("mlx5_1"), FIRST, SECOND)).isEqualTo("mlx5_1/2/3");
        assertThat(choice(ANY.port(2), FIRST, SECOND)).isEqualTo("mlx5_1/2/3");
        assertThat(choice(ANY.device("mlx5_0").gidIndex(3), FIRST, SECOND)).isEqualTo("mlx5_0/1/3");
        assertThat(choice(ANY.networkInterface("eth0.7"), FIRST, SECOND)).isEqualTo("mlx5_0/1/13");
        assertThat(choice(ANY.subnet("10.0.128.0/17"), FIRST, SECOND)).isEqualTo("mlx5_0/1/13");
        assertThat(choice(ANY.subnet("10.0.128.0/16"), FIRST, SECOND)).isEqualTo("mlx5_0/1/9");
        assertThat(choice(ANY.subnet("192.168.1.1"), FIRST, SECOND)).isEqualTo("mlx5_1/2/3");
        assertThat(choice(ANY.subnet("::/0"), FIRST, SECOND)).isEqualTo("mlx5_0/1/5");
        assertThat(choice(ANY.subnet("fe80::/10"), FIRST, SECOND)).isEqualTo("mlx5_0/1/1");
    }

    @Test
    void aPreferenceWinsButIsNotRequired() {
        assertThat(choice(ANY.preferring(InetAddress.ofLiteral("192.168.1.1")), FIRST, SECOND))
                .isEqualTo("mlx5_1/2/3");
        assertThat(choice(ANY.preferring(InetAddress.ofLiteral("192.168.0.1")), FIRST, SECOND))
                .isEqualTo("mlx5_0/1/9");
    }

    @Test
    void whenNothingFitsTheErrorListsWhatThereIs() {
        assertThatThrownBy(() -> choice(ANY.device("mlx5_1").networkInterface("eth1"), SECOND))
                .isInstanceOf(VerbsUnavailableException.class)
                .hasMessage("""
                        there is no active RDMA port with device mlx5_1 and interface eth1. Found:
                          mlx5_1 port 1 is DOWN with [GID 3 (192.168.0.1, ROCE_V2, eth1)]
                          mlx5_1 port 2 is ACTIVE with [GID 3 (192.168.1.1, ROCE_V2, eth2)]""");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "eth0", "10.0.0.0/33", "10.0.0.0/-1", "10.0.0.0/", "10.0.0.0/8/8", "fd00::/129"})
    void aBadSubnetIsRefused(String text) {
        assertThatIllegalArgumentException().isThrownBy(() -> ANY.subnet(text)).withMessageContaining("'" + text + "'");
    }
}
