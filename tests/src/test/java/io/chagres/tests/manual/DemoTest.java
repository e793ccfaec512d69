package io.chagres.tests.manual;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.Scope;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.io.Npy;
import io.chagres.testing.Child;
import io.chagres.testing.Project;
import io.chagres.tests.support.Jobs;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code bin/demo}, as a user runs it. */
class DemoTest {
    private static final Duration TIMEOUT = Duration.ofMinutes(6);

    @TempDir
    private Path folder;

    private Path temporary;

    @BeforeEach
    void giveItItsOwnTemporaryFolder() throws IOException {
        temporary = Files.createDirectory(folder.resolve("tmp with space"));
    }

    @AfterEach
    void itLeavesNoFileAndNoProcess() {
        assertThat(temporary).isEmptyDirectory();
        assertThat(folder).isDirectoryNotContaining("glob:**/.chagres-*");
        assertThat(ProcessHandle.allProcesses().flatMap(process -> process.info().commandLine().stream()))
                .noneMatch(line -> line.contains(temporary.toString()));
    }

    private ProcessBuilder demo(String... arguments) {
        ProcessBuilder builder =
                new ProcessBuilder(Project.root().resolve("bin/demo").toString()).directory(folder.toFile());
        builder.command().addAll(List.of(arguments));
        builder.environment().put("TMPDIR", temporary.toString());
        return builder;
    }

    private void assertRefused(String cause, ProcessBuilder command) {
        Child.Result result = Child.run(TIMEOUT, command);
        assertThat(result.exitCode()).as(result.output()).isNotZero();
        List<String> message =
                result.output().lines().filter(line -> !line.startsWith("  ")).toList();
        assertThat(message).singleElement().asString().contains(cause);
    }

    @Test
    @Tag("slow")
    void comparesWithStockSparkAndMultiplies() {
        assertThat(Child.run(TIMEOUT, demo("--records", "100000")).ok())
                .contains("10 MB on 2 executors; order and checksum are right")
                .containsPattern("Chagres +[\\d.]+ s +[\\d.]+x as fast")
                .contains("direct file reads, because the executors share a host")
                .containsPattern("SQL +join and groupBy of 5 MB; the results are equal")
                .containsPattern("\\d+ GFLOPS")
                .contains("OpenBLAS")
                .doesNotContain("WARN", "INFO", "Exception");
    }

    @Test
    @Tag("slow")
    @Tag("matrix")
    void comparesOnTheSparkAndTheJdkThatAreNamed() {
        assertThat(Child.run(TIMEOUT, demo("--spark", "3.5", "--java", "17", "--records", "100000"))
                        .ok())
                .contains("order and checksum are right", "Spark 3.5.10, Scala 2.12, JDK 17")
                .doesNotContain("Spark's own");
    }

    @Test
    void refusesASparkAndAJdkThatDoNotGoTogether() {
        assertRefused("runs on JDK 17 or 21, not on JDK 25", demo("--spark", "4.1", "--java", "25"));
        assertRefused("runs on JDK 17, not on JDK", demo("--spark", "3.5", "--java", System.getProperty("java.home")));
        assertRefused("but not '3.4'", demo("--spark", "3.4"));
        assertRefused("nor a JDK's folder", demo("--java", "none"));
    }

    @Test
    @Tag("matrix")
    void trainsAndPredictsThroughSql() {
        assertThat(Child.run(TIMEOUT, demo("train", "--epochs", "1")).ok())
                .containsPattern("epoch 1: loss [\\d.]+, [\\d,]+ rows/s")
                .containsPattern("test accuracy (8\\d|9\\d|100)\\.\\d+%")
                .doesNotContain("WARN", "INFO", "Exception");
        assertRefused("train-images-idx3-ubyte", demo("train", "--data", "."));
    }

    @Test
    @Tag("matrix")
    void shufflesTensors() {
        assertThat(Child.run(TIMEOUT, demo("tensors", "--count", "8")).ok())
                .contains("8 of 4 MiB", "every element is right", "direct, with tensors from their own memory")
                .doesNotContain("WARN", "Exception");
    }

    @Test
    @Tag("long")
    void searchesAUsersTextsThroughSql() throws IOException {
        Files.writeString(
                folder.resolve("my notes.txt"), "Taxes are due in April.\r\n\r\nThe puppy barks\r\nall night.\r\n");
        assertThat(Child.run(TIMEOUT, demo("search", "--text", "my notes.txt", "--top", "1", "Who's a loud dog?"))
                        .ok())
                .containsPattern("0\\.\\d+ +my notes.txt:3\\s+The puppy barks all night.")
                .doesNotContain("Taxes", "WARN", "INFO", "Exception");
        assertRefused("no file or folder", demo("search", "--text", "nothing", "a question"));
    }

    @Test
    @Tag("slow")
    void sortsAUsersFile() throws IOException {
        SplittableRandom random = new SplittableRandom(1);
        List<byte[]> records = new ArrayList<>(
                Stream.generate(() -> Jobs.bytes(random, 100)).limit(10_001).toList());
        Files.write(folder.resolve("_in [1], *:"), join(records));

        assertThat(Child.run(TIMEOUT, demo("sort", "--input", "_in [1], *:", "--output", "new/out"))
                        .ok())
                .contains("10,001 records");
        List<byte[]> parts = new ArrayList<>();
        try (Stream<Path> files = Files.list(folder.resolve("new/out"))) {
            for (Path part : files.sorted().toList()) {
                parts.add(Files.readAllBytes(part));
            }
        }
        records.sort(Arrays::compareUnsigned);
        assertThat(join(parts)).isEqualTo(join(records));
    }

    private static byte[] join(List<byte[]> pieces) {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        pieces.forEach(all::writeBytes);
        return all.toByteArray();
    }

    @Test
    void multipliesAUsersArrays() throws IOException {
        try (Scope scope = Scope.open()) {
            Npy.write(folder.resolve("a.npy"), Tensor.of(new double[] {1, 2, 3, 4, 5, 6}, 2, 3));
            Npy.write(folder.resolve("b.npy"), Tensor.of(new double[] {1, 10, 100}, 3, 1));
            Child.run(TIMEOUT, demo("matmul", "a.npy", "b.npy", "-o", "c.npy")).ok();
            assertThat(Npy.read(folder.resolve("c.npy")).toDoubleArray()).containsExactly(321, 654);
        }
        byte[] whole = Files.readAllBytes(folder.resolve("b.npy"));
        Files.write(folder.resolve("cut.npy"), Arrays.copyOf(whole, whole.length - 1));
        assertRefused("[2, 3] by [2, 3]", demo("matmul", "a.npy", "a.npy", "-o", "d.npy"));
        assertRefused("cut.npy", demo("matmul", "a.npy", "cut.npy", "-o", "d.npy"));
        assertRefused("none.npy", demo("matmul", "a.npy", "none.npy", "-o", "d.npy"));
        assertThat(folder.resolve("d.npy")).doesNotExist();
    }

    @Test
    void pullsAProductOverTcp() {
        assertThat(Child.run(TIMEOUT, demo("pull", "--transport", "tcp")).ok())
                .contains("the product is right")
                .contains("transport  tcp");
    }

    @Test
    void refusesBadInputInOneLine() throws IOException {
        Files.write(folder.resolve("cut"), new byte[250]);
        Files.write(folder.resolve("whole"), new byte[200]);
        assertRefused("none does not exist", demo("sort", "--input", "none", "--output", "out"));
        assertRefused("2 records of 100 bytes and 50 bytes more", demo("sort", "--input", "cut", "--output", "out"));
        Files.writeString(folder.resolve("unix"), ("x".repeat(98) + "\n").repeat(100));
        assertRefused("line ends were probably converted", demo("sort", "--input", "unix", "--output", "out"));
        assertRefused(". is not empty", demo("sort", "--input", "whole", "--output", "."));
        assertRefused("--output=DIR", demo("sort", "--input", "whole"));
        assertRefused(
                "Chagres has no setting spark.chagres.speed",
                demo("sort", "--input", "whole", "--output", "out", "--conf", "spark.chagres.speed=11"));
        assertThat(folder.resolve("out")).doesNotExist();
    }

    @Test
    void saysWhenTheOnlyJdkIsTooOld() throws IOException {
        Path bin = Files.createDirectories(folder.resolve("jdk/bin"));
        Files.writeString(bin.resolveSibling("release"), "JAVA_VERSION=\"17.0.2\"\n");
        for (String tool : List.of("bash", "dirname", "readlink", "sed")) {
            Path usual = Path.of("/usr/bin", tool);
            Files.createSymbolicLink(bin.resolve(tool), Files.exists(usual) ? usual : Path.of("/bin", tool));
        }
        Files.createSymbolicLink(bin.resolve("javac"), bin.resolve("sed"));
        ProcessBuilder command = demo();
        command.environment().clear();
        command.environment().put("PATH", bin.toString());
        command.environment().put("HOME", folder.toString());
        command.environment().put("JAVA_HOME", bin.getParent().toString());
        command.environment().put("CHAGRES_JDK_FOLDERS", "");
        assertRefused("Chagres needs JDK 25 or later, but found JDK 17", command);
    }

    /** A terminal signals the whole process group; a supervisor signals only the process that it started. */
    @ParameterizedTest
    @ValueSource(strings = {"kill -INT -- -$0", "kill -TERM $0"})
    @Tag("matrix")
    void cleansUpWhenItIsInterrupted(String signal) {
        ProcessBuilder command = demo();
        command.command().addAll(0, List.of("setsid", "env", "--default-signal=INT"));
        try (Child child = Child.start(command)) {
            child.awaitLine("Chagres: starting two executors", TIMEOUT);
            Child.run(
                            TIMEOUT,
                            List.of(
                                    "bash",
                                    "-c",
                                    signal,
                                    Long.toString(child.process().pid())))
                    .ok();
            Child.Result result = child.await(TIMEOUT);
            assertThat(result.exitCode()).isIn(130, 143);
            assertThat(result.output()).doesNotContain("Exception", "demo:");
        }
    }
}
