package io.chagres.verbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.testing.Lab;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class DeviceTest extends OnDevice {
    private static String sysfs(String file) throws Exception {
        return Files.readString(Path.of("/sys/class/infiniband", Lab.DEVICE, file))
                .strip();
    }

    @Test
    void theDescriptionAgreesWithSysfs() throws Exception {
        assertThat(Verbs.unavailableReason()).isEmpty();
        DeviceInfo info = device.info();
        assertThat(Verbs.devices()).contains(info);
        assertThat("%016x".formatted(info.guid())).isEqualTo(sysfs("node_guid").replace(":", ""));
        assertThat(info.limits().regionBytes()).isEqualTo(Long.MAX_VALUE);
        PortInfo port = info.ports().getFirst();
        assertThat(sysfs("ports/1/state")).endsWith(port.state().name());
        assertThat(port.fabric()).isEqualTo(PortInfo.Fabric.ROCE);
        assertThat(port.mtu()).isEqualTo(1024);
        assertThat(port.gids()).hasSizeGreaterThan(1);
        for (GidEntry entry : port.gids()) {
            assertThat("%016x%016x".formatted(entry.gid().high(), entry.gid().low()))
                    .isEqualTo(sysfs("ports/1/gids/" + entry.index()).replace(":", ""));
        }
        assertThat(device.counters(1)).containsOnlyKeys(Lab.counters().keySet());
        assertThatIllegalArgumentException().isThrownBy(() -> device.counters(2));
    }

    @Test
    void everyWayOfChoosingFindsTheRoutableAddress() {
        assertThat(PORT.device()).isEqualTo(Lab.DEVICE);
        assertThat(PORT.gid().gid().address()).isEqualTo(Lab.address());
        assertThat(PORT.gid().type()).isEqualTo(GidEntry.Type.ROCE_V2);
        assertThat(PortSelector.any().networkInterface("lab0").choose()).isEqualTo(PORT);
        assertThat(PortSelector.any().subnet("10.77.0.0/24").choose()).isEqualTo(PORT);
        assertThatThrownBy(() -> Device.open("mlx5_0"))
                .isInstanceOf(VerbsUnavailableException.class)
                .hasMessageContainingAll("mlx5_0", "rxe0");
    }

    @Test
    void bothSidesTakeTheLowerMtuAndReadDepthAndKeepTheirOwnMarking() {
        End a = new End(
                SMALL.withMtu(512).withReadDepth(200).withTrafficClass(106).withPartitionKey(0x7fff));
        End b = new End(SMALL.withReadDepth(4).withServiceLevel(3).withPartitionKey(0xffff));
        a.pair.connect(QueuePairAddress.fromBytes(b.pair.address().toBytes()));
        b.pair.connect(QueuePairAddress.fromBytes(a.pair.address().toBytes()));
        assertThat(a.pair.address().readDepth()).isEqualTo(device.limits().readDepth());
        for (End end : new End[] {a, b}) {
            assertThat(end.pair.mtu()).isEqualTo(512);
            assertThat(end.pair.readDepth()).isEqualTo(4);
        }
        assertThat(a.pair.query("test").trafficClass()).isEqualTo(106);
        assertThat(b.pair.query("test").trafficClass()).isZero();

        RemoteRegion source = b.region(2000, Access.REMOTE_READ).remote();
        MemoryRegion target = a.region(2000, Access.LOCAL_WRITE);
        for (int i = 0; i < 8; i++) { // Twice the read depth.
            a.pair.read(i, target, 0, 2000, source, 0, Signal.ALWAYS);
        }
        assertThat(a.take(8)).extracting(Done::status).containsOnly(CompletionStatus.SUCCESS);
    }
}
