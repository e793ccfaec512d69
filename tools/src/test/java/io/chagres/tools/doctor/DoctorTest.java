package io.chagres.tools.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.tools.Invocation;
import io.chagres.tools.cli.ExitCodes;
import io.chagres.tools.network.ControlChannel;
import io.chagres.verbs.DeviceInfo;
import io.chagres.verbs.Gid;
import io.chagres.verbs.GidEntry;
import io.chagres.verbs.PortInfo;
import io.chagres.verbs.QueuePairAddress;
import io.chagres.verbs.RemoteRegion;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** The doctor, as far as it needs no RDMA. */
class DoctorTest {
    @Test
    void withNoUsablePortItSaysSoWithAFixAndStillTestsTheRest() {
        assertThat(new Invocation("doctor -d none_0").ends(ExitCodes.NO_RDMA))
                .containsSubsequence("jdk", "jvm flags", "blas", "FAIL", "Fix: ", "memlock", "memory", "shared memory")
                .containsPattern("OK +loopback tcp");
    }

    @Test
    void limitsAreJudged() {
        assertThat(HostChecks.memlock(64 << 10).level()).isEqualTo(Finding.Level.FAIL);
        assertThat(HostChecks.memlock(8 << 20).text()).contains("WARN", "8 MiB", "ulimit -l");
        assertThat(HostChecks.memlock(Long.MAX_VALUE).level()).isEqualTo(Finding.Level.OK);
        assertThat(HostChecks.sharedMemory(new File("target/none")).fix()).contains("--shm-size");
    }

    @Test
    void aHostThatDoesNotListenFailsAtTcp() throws IOException {
        try (Socket unlistening = new Socket()) {
            unlistening.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            assertThat(new Invocation("doctor 127.0.0.1:" + unlistening.getLocalPort()).ends(ExitCodes.PEER))
                    .containsPattern("FAIL +tcp")
                    .contains("doctor --listen");
        }
    }

    @Test
    void aHostWithNoPortIsNamedAsTheStepThatFails() {
        Invocation one = new Invocation("doctor --listen --count 1 -p 0 --bind 127.0.0.1 -d none_0");
        Invocation other = new Invocation("doctor --listen --count 1 -p 0 --bind 127.0.0.1 -d none_0");
        assertThat(new Invocation("doctor 127.0.0.1:" + one.port() + " 127.0.0.1:" + other.port())
                        .ends(ExitCodes.FAILED))
                .containsPattern("- +FAIL\n")
                .containsPattern("FAIL +source port");
        one.ends(0);
        other.ends(0);
    }

    @Test
    void aPathThatDropsOnlyLargePacketsIsBlamedOnTheMtu() {
        PairCheck check = PairCheck.run("a", pretend("ROCE", Agent.WRITE), "b", pretend("ROCE", 0));
        assertThat(check.failure().orElseThrow().text()).contains("full-MTU write", "no answer", "same MTU");
        assertThat(check.steps().getLast().text()).contains("WARN", "a packet_seq_err=3");
        assertThat(PairCheck.run("a", pretend("ROCE", 0), "b", pretend("ROCE", 0))
                        .cell())
                .isEqualTo("ok 4096 +6");
    }

    @Test
    void differentFabricsAreNamed() {
        assertThat(PairCheck.run("a", pretend("ROCE", 0), "b", pretend("INFINIBAND", 0))
                        .failure()
                        .orElseThrow()
                        .detail())
                .isEqualTo("a speaks ROCE and b speaks INFINIBAND");
    }

    @Test
    void efaOtherPodsAndSeveralPortsAreExplained() {
        Gid address = Gid.of(InetAddress.ofLiteral("10.0.0.7"));
        GidEntry own = new GidEntry(5, address, GidEntry.Type.ROCE_V2, "net1");
        GidEntry others = new GidEntry(3, address, GidEntry.Type.ROCE_V2, "");
        GidEntry guid = new GidEntry(0, new Gid(1, 2), GidEntry.Type.INFINIBAND, "");
        List<Finding> findings = new ArrayList<>();
        RdmaChecks.surroundings(
                List.of(
                        card("rdmap0s6", 0x1d0f, PortInfo.Fabric.INFINIBAND, guid),
                        card("mlx5_an0", 0x02c9, PortInfo.Fabric.ROCE, others, own),
                        card("mlx5_ib0", 0x02c9, PortInfo.Fabric.INFINIBAND, guid)),
                findings::add);
        assertThat(findings.stream().map(Finding::text).collect(Collectors.joining("\n")))
                .containsSubsequence(
                        "rdmap0s6 is an AWS EFA",
                        "1 of the GIDs of mlx5_an0 belong to other network namespaces",
                        "mlx5_ib0 port 1, then mlx5_an0 port 1. ");
    }

    private static DeviceInfo card(String name, int vendor, PortInfo.Fabric fabric, GidEntry... gids) {
        PortInfo.Link link = new PortInfo.Link(4096, 0, 0, 4, 25);
        PortInfo port =
                new PortInfo(1, PortInfo.State.ACTIVE, fabric, 4096, 0, 1 << 30, link, List.of(gids), List.of());
        return new DeviceInfo(name, "", 0, new DeviceInfo.Hardware(0, vendor, 0, 0), null, List.of(port));
    }

    private static AgentClient pretend(String fabric, int failing) {
        return order -> {
            byte letter = order.get();
            ByteBuffer reply = ByteBuffer.allocate(200).put((byte) (letter == failing ? 1 : 0));
            if (letter == failing) {
                ControlChannel.putText(reply, "no answer");
            } else if (letter == Agent.OPEN) {
                ControlChannel.putText(reply, "a port");
                ControlChannel.putText(reply, fabric);
                reply.put(new QueuePairAddress(1, 1, 0, new Gid(0, 1), 4096, 1).toBytes())
                        .put(new byte[RemoteRegion.BYTES]);
            } else if (letter == Agent.COUNTERS) {
                ControlChannel.putText(reply, "packet_seq_err");
                reply.putLong(3);
            }
            return reply.flip();
        };
    }
}
