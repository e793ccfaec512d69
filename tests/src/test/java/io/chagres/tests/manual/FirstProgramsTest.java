package io.chagres.tests.manual;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.examples.first.PingPong;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.io.Npy;
import io.chagres.testing.Child;
import io.chagres.testing.Lab;
import io.chagres.testing.Ports;
import io.chagres.testing.Project;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The programs that the README starts a new user on. */
class FirstProgramsTest {
    private static final Duration TIMEOUT = Duration.ofMinutes(5);

    @TempDir
    private Path folder;

    /** From its source file, as the README says. */
    private ProcessBuilder program(String name, String... arguments) {
        ProcessBuilder java = new ProcessBuilder(
                Child.JAVA,
                "-XX:TieredStopAtLevel=1",
                "--enable-native-access=ALL-UNNAMED",
                "-cp",
                Project.root().resolve("tools/target/chagres.jar").toString(),
                Project.root()
                        .resolve("examples/src/main/java/io/chagres/examples/first/" + name + ".java")
                        .toString());
        java.command().addAll(List.of(arguments));
        return java.directory(folder.toFile());
    }

    @Test
    void fitsALine() {
        Npy.write(folder.resolve("line.npy"), Tensor.of(new int[] {0, 2, 0, 4, 1, 4, 1, 6}, 4, 2));
        assertThat(Child.run(TIMEOUT, program("LeastSquares", "line.npy")).ok())
                .containsPattern("intercept +(3\\.0|2\\.99999)")
                .containsPattern("coefficients +\\[(2\\.0|1\\.99999)")
                .containsPattern("residual +(1\\.0|0\\.99999)");
    }

    @Test
    void sendsATensor() throws IOException {
        Tensor sent = Tensor.arange(DType.INT16, 0, 6, 1).reshape(2, 3);
        Npy.write(folder.resolve("in.npy"), sent);
        String port = Integer.toString(Ports.free());
        try (Child receiver = Child.start(program("SendTensor", "receive", port, "out.npy"))) {
            Child.run(TIMEOUT, program("SendTensor", "send", port, "in.npy")).ok();
            assertThat(receiver.await(TIMEOUT).ok()).contains("received int16 [2, 3]");
        }
        assertThat(folder.resolve("out.npy")).hasSameBinaryContentAs(folder.resolve("in.npy"));
    }

    @Test
    @Tag("matrix")
    void playsPingPongInTheLab() {
        String script = """
                { "$@" server $LAB_ADDR 7471 100 2>&1; echo ended; } > /tmp/server &
                until grep -qs 'listening\\|ended' /tmp/server; do sleep 0.2; done
                "$@" client $LAB_ADDR 7471 100; wait; cat /tmp/server""";
        List<String> command = new ArrayList<>(List.of("sh", "-c", script, "sh"));
        command.addAll(Lab.java(List.of(), PingPong.class));
        assertThat(Lab.run(TIMEOUT, command).ok())
                .contains("client: 100 round trips, all correct", "server: 100 round trips, all correct");
    }
}
