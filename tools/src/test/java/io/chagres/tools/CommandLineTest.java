package io.chagres.tools;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.tools.cli.ExitCodes;
import io.chagres.tools.cli.Json;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CommandLineTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "devices",
                "doctor",
                "flamegraph",
                "read-bw",
                "write-bw",
                "send-bw",
                "read-lat",
                "write-lat",
                "send-lat",
                "atomic-lat",
                "rping",
                "pingpong"
            })
    void everyCommandHasHelpWithExamples(String command) {
        assertThat(new Invocation(command + " --help").ends(0)).contains("--json", "Examples:\n  chagres " + command);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            write-bw -s 0 | --size 0 is not between 1
            write-bw -s big | big
            write-bw -a -s 8 | -a goes with neither
            write-bw -n 5 -D 1 | not both
            write-bw -D NaN | --duration NaN
            write-bw -m 1500 | MTU 1500
            write-bw --tclass 256 | trafficClass 256
            write-bw --pkey x | --pkey 'x'
            write-bw -u 32 | --qp-timeout 32
            write-bw -p 70000 | port 70000
            write-bw --transport pigeon | pigeon
            read-bw -I 64 | for SEND and WRITE
            send-lat -b | for the bandwidth tests
            write-lat -e | makes no event
            atomic-lat --transport tcp | has no atomics
            send-bw -R --transport tcp | -R needs
            rping -c | with -a ADDRESS
            rping -s -S 3 | -S 3
            pingpong -n 0 | --iters 0
            doctor --listen 127.0.0.1 | not both
            flamegraph | RECORDING
            flamegraph absent.jfr | absent.jfr does not exist
            flamegraph a.jfr -o b.jfr | must name the HTML file
            frobnicate | frobnicate
            """)
    void wrongUsageIsOneLineAndExitCodeTwo(String line, String message) {
        assertThat(new Invocation(line).fails(ExitCodes.USAGE))
                .contains(message)
                .hasLineCount(1);
    }

    @Test
    void withNoCommandTheCommandsAreListed() {
        assertThat(new Invocation("").fails(ExitCodes.USAGE)).contains("doctor", "atomic-lat", "Exit codes");
    }

    @Test
    void aMissingDeviceHasItsOwnExitCodeAndIsJsonToo() {
        assertThat(new Invocation("devices -d none_0 --json").ends(ExitCodes.NO_RDMA))
                .startsWith("{\"error\": \"")
                .endsWith("\"exitCode\": 3}\n")
                .hasLineCount(1);
    }

    @Test
    void jsonIsAsciiAndHasNoNan() {
        assertThat(Json.of(Json.object("a\"\\", List.of(1, 0.5, Double.NaN, true, "\né"))))
                .isEqualTo("{\"a\\\"\\\\\": [1, 0.5, null, true, \"\\n\\u00E9\"]}");
    }
}
