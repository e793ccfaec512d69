package io.chagres.tools;

import static io.chagres.tools.Invocation.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.testing.Child;
import io.chagres.testing.Lab;
import io.chagres.verbs.Memlock;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Our commands against each other on a device. */
@Tag(Lab.TAG)
class OnDeviceTest {
    @AfterEach
    void nothingStaysPinned() {
        assertThat(Memlock.pinned()).isZero();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            read-bw    | 40  | -n 20 -q 2 -b --check -s 5001 -t 8 -o 2
            write-bw   | 300 | -n 300 -s 64 -I 64 --check -t 16 -m 256
            write-bw   | 333 | -n 333 -s 100 -R -d lab0
            send-bw    | 100 | -n 50 -q 2 -b --check -s 3000 -r 4 -e
            send-bw    | 700 | -n 700 -s 1 -d 10.77.0.0/24 -i 1 -S 1 -F
            read-lat   | 50  | -n 50 --check -s 9000 -e
            write-lat  | 300 | -n 300 --check -s 100 -t 4
            write-lat  | 20  | -n 20 --check -s 5000 -R -t 1
            send-lat   | 300 | -n 300 --check -t 2 -r 1
            send-lat   | 50  | -n 50 -e -I 0 -t 1
            atomic-lat | 50  | -n 50 --check -R
            """)
    void measures(String test, double iterations, String options) {
        long before = Lab.counters().get("sent_pkts");
        String output =
                Invocation.both(Lab.address().getHostAddress(), test, "-u 18", "-u 18 --warm-up 0.02 " + options);
        assertThat(Invocation.rows(output))
                .as(output)
                .singleElement()
                .satisfies(row -> assertThat(row.get(1)).isEqualTo(iterations));
        assertThat(Lab.counters().get("sent_pkts") - before).isGreaterThan((long) iterations);
    }

    @Test
    void everySizeArrivesWhole() {
        assertThat(Invocation.rows(Invocation.both("send-bw", "-u 18", "-u 18 --warm-up 0 -a -n 1 --check")))
                .hasSize(23);
    }

    @Test
    void devicesAgreesWithIbvDevinfo() {
        String theirs = Child.run(PATIENCE, List.of("ibv_devinfo", "-v", "-d", Lab.DEVICE))
                .ok();
        String ours = new Invocation("devices -v -d " + Lab.DEVICE).ends(0);
        for (String name : List.of(
                "hca_id",
                "fw_ver",
                "node_guid",
                "sys_image_guid",
                "vendor_id",
                "vendor_part_id",
                "hw_ver",
                "phys_port_cnt",
                "state",
                "max_mtu",
                "active_mtu",
                "sm_lid",
                "port_lid",
                "link_layer",
                "max_qp",
                "max_qp_wr",
                "max_sge",
                "max_cqe",
                "max_srq_wr")) {
            Pattern field = Pattern.compile("\\b" + name + ":\\s+(\\S+)");
            Matcher expected = field.matcher(theirs);
            Matcher actual = field.matcher(ours);
            assertThat(expected.find() && actual.find()).as(name).isTrue();
            assertThat(actual.group(1)).as(name).isEqualTo(expected.group(1));
        }
        assertThat(new Invocation("devices --json").ends(0)).contains("\"gid\": \"10.77.0.1\", \"type\": \"ROCE_V2\"");
    }

    @Test
    void theDoctorFindsThisHostWell() {
        assertThat(new Invocation("doctor --timeout 100 -u 18").ends(0))
                .containsPattern("OK +loopback verbs")
                .containsPattern("OK +gid .*10.77.0.1")
                .containsPattern("OK +permissions");
    }

    @Test
    void theDoctorPrintsAMatrix() {
        String listen = "doctor --listen --count 1 -p 0 --bind 127.0.0.1 --timeout 100 -u 18";
        List<Invocation> hosts =
                List.of(new Invocation(listen), new Invocation(listen), new Invocation(listen + " -m 512"));
        StringBuilder line = new StringBuilder("doctor --timeout 100");
        hosts.forEach(host -> line.append(" 127.0.0.1:").append(host.port()));
        assertThat(new Invocation(line.toString()).ends(0))
                .containsPattern("- +ok 1024 \\+\\d+ +ok 512 \\+\\d+\n")
                .containsPattern("ok 512 \\+\\d+ +ok 512 \\+\\d+ +-\n");
        hosts.forEach(host -> host.ends(0));
    }
}
