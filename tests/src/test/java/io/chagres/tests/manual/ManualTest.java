package io.chagres.tests.manual;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.testing.Child;
import io.chagres.testing.Lab;
import io.chagres.testing.Ports;
import io.chagres.testing.Project;
import io.chagres.tests.support.Jdk;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.launcher.JavaModuleOptions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The docs' code compiles and runs, and their links and error texts exist. */
class ManualTest {
    private static final Duration TIMEOUT = Duration.ofMinutes(5);
    private static final List<Sample> SAMPLES = Sample.all();

    /** The packages whose programs the tests below run. */
    private static final List<String> RUN = List.of(
            "memory",
            "tensor",
            "tensor/io",
            "tensor/linalg",
            "tensor/nn",
            "onnx",
            "transport",
            "collectives",
            "verbs",
            "shuffle",
            "ml");

    @TempDir
    private Path folder;

    private static Sample program(String name) {
        Path page = Path.of("chagres", name, "package-info.java");
        return SAMPLES.stream()
                .filter(sample -> sample.page().endsWith(page))
                .findFirst()
                .orElseThrow();
    }

    /** Compiles a package's program, and returns the command that runs it in this test's folder. */
    private ProcessBuilder compiled(Sample program, List<String> flags) throws IOException {
        String classPath = System.getProperty("java.class.path");
        Path source = Files.writeString(folder.resolve("Page.java"), program.code());
        Jdk.run("javac", List.of("-proc:none", "-cp", classPath, source.toString()));
        List<String> command = Child.java(flags, ManualTest.class);
        command.set(command.indexOf(classPath), folder + File.pathSeparator + classPath);
        command.set(command.size() - 1, "Page");
        return new ProcessBuilder(command).directory(folder.toFile());
    }

    private static void assertKeepsItsPromises(Sample program, Child.Result result) {
        assertThat(program.promises()).isNotEmpty();
        assertThat(result.ok()).contains(program.promises());
    }

    @Test
    void everySampleIsAProgramOrAPartOfOne() {
        assertThat(SAMPLES.stream().filter(Sample::isProgram))
                .containsExactlyInAnyOrderElementsOf(
                        RUN.stream().map(ManualTest::program).toList());
        String run = Stream.concat(
                        SAMPLES.stream().filter(Sample::isProgram).map(Sample::code),
                        Sample.files(".*/manual/\\w+Pages.java").stream().map(Sample::read))
                .map(Sample::bare)
                .collect(Collectors.joining());
        assertThat(SAMPLES).hasSizeGreaterThan(25);
        for (Sample sample : SAMPLES) {
            assertThat(sample.code().split("\n\n"))
                    .as("%s", sample.page())
                    .allMatch(paragraph -> run.contains(Sample.bare(paragraph)));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"memory", "tensor", "tensor/io", "tensor/linalg", "tensor/nn", "transport"})
    @Tag("slow")
    void aPackagesProgramPrintsWhatItSays(String name) throws IOException {
        assertKeepsItsPromises(
                program(name), Child.run(TIMEOUT, compiled(program(name), List.of("-XX:TieredStopAtLevel=1"))));
    }

    @Test
    @Tag("long")
    void thePagesOnPretrainedModelsRun() throws IOException {
        Files.createSymbolicLink(folder.resolve("minilm"), Project.root().resolve("onnx/target/minilm"));
        Files.createSymbolicLink(
                folder.resolve("decoder"), Project.root().resolve("onnx/src/test/resources/text/decoder"));
        assertKeepsItsPromises(
                program("onnx"), Child.run(TIMEOUT, compiled(program("onnx"), List.of("-XX:TieredStopAtLevel=1"))));
        List<String> flags = sparkFlags();
        flags.add("-Dchagres.test.root=" + Project.root());
        assertThat(run(flags, OnnxPages.class)).contains("complete(text)|", "features|", "[output_0, ", "done");
    }

    @Test
    void soDoesThatOfTheCollectivesOnTwoRanks() throws IOException {
        ProcessBuilder rank = compiled(program("collectives"), List.of("-XX:TieredStopAtLevel=1"));

        rank.environment()
                .putAll(Map.of(
                        "RANK", "0", "WORLD_SIZE", "2", "MASTER_ADDR", "127.0.0.1", "MASTER_PORT", "" + Ports.free()));
        try (Child first = Child.start(rank)) {
            rank.environment().put("RANK", "1");
            assertKeepsItsPromises(program("collectives"), Child.run(TIMEOUT, rank));
            assertKeepsItsPromises(program("collectives"), first.await(TIMEOUT));
        }
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(strings = {"shuffle", "ml"})
    void soDoThoseOnSpark(String name) throws IOException {
        assertKeepsItsPromises(program(name), Child.run(TIMEOUT, compiled(program(name), sparkFlags())));
    }

    private static List<String> sparkFlags() {
        List<String> flags = new ArrayList<>(List.of(JavaModuleOptions.defaultModuleOptionArray()));
        flags.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dspark.ui.enabled=false"));
        return flags;
    }

    private String run(List<String> flags, Class<?> pages) {
        return Child.run(TIMEOUT, new ProcessBuilder(Child.java(flags, pages)).directory(folder.toFile()))
                .ok();
    }

    @Test
    @Tag("slow")
    void theFragmentsOnTensorsAndConnectionsRun() {
        assertThat(run(List.of("-XX:TieredStopAtLevel=1"), TensorPages.class)).contains("done");
        assertThat(run(List.of("-XX:TieredStopAtLevel=1"), NetworkPages.class)).contains("done");
    }

    @Test
    void theRecipeForArrowRuns() {
        assertThat(run(sparkFlags(), ArrowPages.class)).contains("done");
    }

    @Test
    @Tag("slow")
    void theFragmentsOnSparkRun() {
        assertThat(run(sparkFlags(), SparkPages.class)).contains("epoch 1: loss", "|prediction|", "done");
    }

    @Test
    @Tag("matrix")
    void allOnVerbsRunsInTheLab() throws IOException {
        ProcessBuilder guest = compiled(program("verbs"), Lab.JVM_FLAGS);
        guest.command().removeLast();
        guest.command().addAll(0, List.of("sh", "-c", "\"$@\" Page && \"$@\" \"$0\"", VerbsPages.class.getName()));
        Child.Result result = Lab.run(TIMEOUT, guest);
        assertKeepsItsPromises(program("verbs"), result);
        assertThat(result.output()).contains("done");
    }

    @Test
    void everyErrorTextIsInTheSource() {
        String source = Sample.files("[^/]+/src/main/java\\d*/.*\\.java").stream()
                .map(file -> Sample.read(file).replaceAll("\"\\s*\\+ \"", ""))
                .collect(Collectors.joining());
        assertThat(Sample.read(Project.root().resolve("docs/troubleshooting.md"))
                        .lines()
                        .filter(line -> line.startsWith("| `"))
                        .flatMap(row -> matches("`([^`]+)`", row.substring(0, row.indexOf(" | ")))))
                .hasSizeGreaterThan(30)
                .allMatch(source::contains);
    }

    @Test
    void everyLinkLeadsSomewhere() {
        for (Path page : Sample.files("README.md|(docs|benchmarks/results)/.*\\.md")) {
            for (String link :
                    matches("\\]\\((?!https:)([^)]+)\\)", Sample.read(page)).toList()) {
                String[] parts = link.split("#", -1);
                Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
                assertThat(target).as("a link in %s", page).exists();
                if (parts.length > 1) {
                    assertThat(matches("(?m)^#+ (.*)", Sample.read(target))
                                    .map(heading -> heading.toLowerCase(Locale.ROOT)
                                            .replaceAll("[^\\w -]", "")
                                            .replace(' ', '-')))
                            .as("%s in %s", link, page)
                            .contains(parts[1]);
                }
            }
        }
    }

    private static Stream<String> matches(String regex, String text) {
        return Pattern.compile(regex).matcher(text).results().map((MatchResult match) -> match.group(1));
    }
}
