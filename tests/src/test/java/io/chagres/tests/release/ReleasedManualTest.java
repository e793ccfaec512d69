package io.chagres.tests.release;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.testing.Child;
import io.chagres.testing.Lab;
import io.chagres.testing.Project;
import io.chagres.tests.support.Jdk;
import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/**
 * The examples in the last release's docs, on today's jars. That release has its own tests, which compile and run every
 * example in its pages and its Javadoc. They are taken from git, and run unchanged.
 */
@Tag("slow")
class ReleasedManualTest {
    private static final String CLASS_PATH = System.getProperty("java.class.path");
    private static final String SOURCES = "(test-support/src/main/java/.*|tests/src/test/java/.*/(manual/\\w+|Jdk)"
            + "|examples/src/main/java/.*/first/\\w+)\\.java";

    private static Path release;

    /** Inside the checkout, where the lab's guest sees it. */
    @BeforeAll
    static void compile() throws IOException {
        release = LastRelease.exportTo(Project.root().resolve("tests/target/last-release"));
        Path tool = Files.createDirectories(release.resolve("tools/target")).resolve("chagres.jar");
        Files.deleteIfExists(tool);
        Files.createSymbolicLink(tool, Project.root().resolve("tools/target/chagres.jar"));
        List<String> arguments = new ArrayList<>(List.of("-proc:none", "-cp", CLASS_PATH, "-d", classes()));
        LastRelease.files(release, SOURCES).forEach(source -> arguments.add(source.toString()));
        Jdk.run("javac", arguments);
    }

    private static String classes() {
        return release.resolve("target/classes").toString();
    }

    /** Runs the release's tests whose names have a match, and checks that so many passed. */
    private static void run(String names, int passed) {
        List<String> flags = List.of("-XX:TieredStopAtLevel=1", "-Dchagres.test.root=" + release);
        List<String> command = Child.java(flags, Runner.class, names);
        command.set(command.indexOf(CLASS_PATH), classes() + File.pathSeparator + CLASS_PATH);
        assertThat(Child.run(Duration.ofMinutes(20), command).ok()).contains("passed " + passed + ", failed 0");
    }

    @Test
    void theFragmentsCompileAndAreAllThatTheDocsHad() {
        run("everySample", 1);
    }

    @Test
    @Tag("matrix")
    void theExamplesOnTensorsAndConnectionsRun() {
        run("aPackagesProgram|Collectives|TensorsAndConnections|fitsALine|sendsATensor", 10);
    }

    @Test
    @Tag("matrix")
    void theExamplesOnSparkRun() {
        run("OnSpark", 3);
    }

    @Test
    @Tag("matrix")
    void theExamplesOnVerbsRunInTheLab() {
        Lab.require();
        run("InTheLab", 2);
    }

    static final class Runner {
        private Runner() {}

        static void main(String[] arguments) {
            PostDiscoveryFilter byName = test -> FilterResult.includedIf(
                    test.getUniqueId().getLastSegment().getValue().matches(".*(" + arguments[0] + ").*"));
            SummaryGeneratingListener results = new SummaryGeneratingListener();
            LauncherFactory.create()
                    .execute(
                            LauncherDiscoveryRequestBuilder.request()
                                    .selectors(
                                            DiscoverySelectors.selectClass("io.chagres.tests.manual.ManualTest"),
                                            DiscoverySelectors.selectClass("io.chagres.tests.manual.FirstProgramsTest"))
                                    .filters(byName)
                                    .build(),
                            results);
            TestExecutionSummary summary = results.getSummary();
            summary.printFailuresTo(new PrintWriter(System.out, true, Charset.defaultCharset()));
            System.out.println(
                    "passed " + summary.getTestsSucceededCount() + ", failed " + summary.getTotalFailureCount());
        }
    }
}
