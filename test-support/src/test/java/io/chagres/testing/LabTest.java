package io.chagres.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LabTest {
    private static final Duration PATIENCE = Duration.ofMinutes(5);
    private static final String RUN =
            Project.root().resolve("native-build/lab/run").toString();

    @TempDir
    Path folder;

    @Test
    void runsACommandBesideTheDeviceAndReturnsItsExitCode() throws IOException {
        Path work = Files.createDirectory(folder.resolve("a b,c'd"));
        String script = """
                echo "$LAB_ADDR $(ls /sys/class/infiniband) [$1] [$2]" > /dev/stderr
                test "$(command -v java)" -ef "$3/bin/java" && test -f "$4/pom.xml" && echo shown > written
                sleep 1000 &
                exit 7""";
        String jdk = System.getProperty("java.home");
        ProcessBuilder command = new ProcessBuilder("sh", "-c", script, "sh", "$x *", "", jdk, "" + Project.root());
        Child.Result result = Lab.run(PATIENCE, command.directory(work.toFile()));
        assertThat(result.output()).endsWith("10.77.0.1 rxe0 [$x *] []\n");
        assertThat(result.exitCode()).isEqualTo(7);
        assertThat(work.resolve("written")).hasContent("shown");
    }

    @Test
    @Tag("slow")
    void aTimeoutGives124() {
        Child.Result result = Lab.run(Duration.ofSeconds(1), List.of("sleep", "1000"));
        assertThat(result.output()).contains("stopped 'sleep' after 1 s");
        assertThat(result.exitCode()).isEqualTo(124);
    }

    @Test
    @Tag("slow")
    void aSignalLeavesNoProcessAndNoFile() throws Exception {
        Lab.require();
        try (Child lab = Child.start(List.of(RUN, "sh", "-c", "echo up; sleep 1000"))) {
            lab.awaitLine("up", PATIENCE);
            List<ProcessHandle> started = lab.process().descendants().toList();
            Path job = started.stream()
                    .flatMap(process -> Stream.of(process.info().arguments().orElse(new String[0])))
                    .filter(argument -> argument.startsWith("local,id=job,path="))
                    .map(argument -> Path.of(argument.replaceAll(".*path=(.*),security_model.*", "$1")))
                    .findFirst()
                    .orElseThrow();
            assertThat(job).isDirectory();
            lab.process().destroy();
            assertThat(lab.await(PATIENCE).exitCode()).isEqualTo(143);
            for (ProcessHandle process : started) {
                process.onExit().get(30, TimeUnit.SECONDS);
            }
            assertThat(job).doesNotExist();
        }
    }

    @Test
    @Tag("matrix")
    void aSuiteWithNoTestsFails() {
        Lab.require();
        assertThatThrownBy(() -> Lab.runTaggedTests(PATIENCE, LabTest.class)).hasMessageContaining("0 passed");
    }

    @Test
    void badUsageGives125AndOneMessage() {
        for (List<String> arguments : List.of(List.<String>of(), List.of("--nonsense"))) {
            List<String> command = new ArrayList<>(List.of(RUN));
            command.addAll(arguments);
            Child.Result result = Child.run(PATIENCE, command);
            assertThat(result.output()).hasLineCount(1).contains("see --help");
            assertThat(result.exitCode()).isEqualTo(125);
        }
        assertThat(Child.run(PATIENCE, List.of(RUN, "--help")).ok()).contains("LAB_TIMEOUT");
    }

    @Test
    void checkSaysWhatIsMissing() {
        ProcessBuilder check = new ProcessBuilder(RUN, "--check");
        check.environment().put("LAB_KERNEL", folder.toString());
        Child.Result result = Child.run(PATIENCE, check);
        assertThat(result.output()).hasLineCount(1).containsAnyOf("a kernel", "it needs Linux on x86-64");
        assertThat(result.exitCode()).isEqualTo(125);
    }
}
