package io.chagres.tools.perf;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.chagres.tools.Invocation;
import io.chagres.tools.cli.ExitCodes;
import io.chagres.tools.network.ControlChannel;
import io.chagres.tools.network.Payload;
import io.chagres.transport.Kind;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The measuring commands, as far as they need no RDMA. */
class PerfTest {
    private static final String TCP = "--transport tcp --warm-up 0 ";

    @ParameterizedTest
    @EnumSource(names = "VERBS", mode = EnumSource.Mode.EXCLUDE)
    void everyTestMovesCheckedData(Kind kind) {
        for (String test : List.of("read-bw", "write-bw", "send-bw", "read-lat", "write-lat", "send-lat")) {
            String output =
                    Invocation.both(test, TCP, "--transport " + kind + " --warm-up 0.01 --check -s 70001 -n 20");
            assertThat(Invocation.rows(output))
                    .as(output)
                    .singleElement()
                    .satisfies(row -> assertThat(row).startsWith(70001.0, 20.0).hasSize(test.endsWith("bw") ? 5 : 9));
        }
    }

    @Test
    void allSizesRunBothWaysOnSeveralConnections() {
        List<List<Double>> rows = Invocation.rows(Invocation.both("send-bw", TCP, TCP + "-a -b -q 2 -n 2 --check"));
        assertThat(rows).hasSize(23).allSatisfy(row -> assertThat(row.get(1)).isEqualTo(4));
        assertThat(rows.getLast().getFirst()).isEqualTo(1 << 23);
    }

    @Test
    void theUnitsAreThoseOfPerftest() {
        assertThat(bytesPerUnit("")).isCloseTo(1 << 20, withinPercentage(0.001));
        assertThat(bytesPerUnit("--report_gbits")).isCloseTo(1e9 / 8, withinPercentage(0.001));
    }

    private static double bytesPerUnit(String option) {
        String json = Invocation.both("read-bw", TCP, TCP + "-D 0.05 -s 4K --json " + option)
                .strip();
        return number(json, "msg_rate_mpps") * 1e6 * 4096 / number(json, "bw_average");
    }

    private static double number(String json, String name) {
        return Double.parseDouble(json.replaceAll(".*\"" + name + "\": ([^,}]+).*", "$1"));
    }

    @Test
    void latenciesAreRankedFromTheSamples() {
        Measurement.Latency t = Measurement.Latency.of(
                LongStream.range(0, 1000).map(i -> 1000 - i).toArray(), 0.5);
        assertThat(List.of(t.min(), t.median(), t.mean(), t.p99(), t.p999(), t.max()))
                .containsExactly(0.5, 250.0, 250.25, 495.0, 499.5, 500.0);
    }

    @Test
    void theDataCheckSeesAnyChangedByteAndAnyOtherMessage() {
        for (int size = 1; size <= 26; size++) {
            MemorySegment bytes = MemorySegment.ofArray(new byte[size]);
            for (int at = 0; at < size; at++) {
                Payload.fill(bytes, 0, size, 7);
                assertThat(Payload.mismatch(bytes, 0, size, 7)).isNegative();
                assertThat(Payload.mismatch(bytes, 0, size, 8)).isNotNegative();
                bytes.set(ValueLayout.JAVA_BYTE, at, (byte) (bytes.get(ValueLayout.JAVA_BYTE, at) ^ 1));
                assertThatThrownBy(() -> Payload.check(bytes, 0, bytes.byteSize(), 7))
                        .hasMessageContaining("message 7");
            }
        }
    }

    @Test
    void aServerWithNoDeviceFailsAtOnceAndNamesTheOtherTransports() {
        assertThat(new Invocation("write-bw -d none_0").fails(ExitCodes.NO_RDMA))
                .contains("--transport tcp");
    }

    @Test
    void differentTestsNameEachOther() {
        Invocation server = new Invocation("read-bw " + TCP + "-p 0 --bind 127.0.0.1");
        assertThat(new Invocation("send-bw 127.0.0.1 " + TCP + "-p " + server.port()).fails(ExitCodes.PEER))
                .contains("the peer runs chagres read-bw");
        assertThat(server.fails(ExitCodes.PEER)).contains("the peer runs chagres send-bw");
    }

    @Test
    void aClientThatIsNoChagresIsOneError() throws IOException {
        Invocation server = new Invocation("read-bw " + TCP + "-p 0 --bind 127.0.0.1");
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), server.port())) {
            socket.getOutputStream().write(new byte[] {'6', '.', '0', '6'});
            assertThat(server.fails(ExitCodes.PEER)).contains("is not a chagres command");
        }
    }

    @Test
    void aSideThatFailsTellsTheOtherWhy() throws IOException {
        Invocation server = new Invocation("read-bw " + TCP + "-p 0 --bind 127.0.0.1 -d none_0");
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), server.port());
        try (ControlChannel control = ControlChannel.open(socket, "read-bw", Duration.ofMinutes(1))) {
            control.send(new Plan(PerfKind.READ_BW, Kind.VERBS, 8, 1, 1, 1, 0, false, false, false)::writeTo);
            String why = server.fails(ExitCodes.NO_RDMA)
                    .lines()
                    .skip(1)
                    .findFirst()
                    .orElseThrow()
                    .replace("chagres read-bw: ", "");
            assertThatThrownBy(control::receive).hasMessageContaining("failed: " + why);
        }
    }
}
