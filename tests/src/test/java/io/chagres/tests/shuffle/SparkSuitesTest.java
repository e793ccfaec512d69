package io.chagres.tests.shuffle;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.chagres.examples.cluster.LocalCluster;
import io.chagres.examples.cluster.SparkLine;
import io.chagres.examples.cluster.Workspace;
import io.chagres.shuffle.ChagresShuffleManager;
import io.chagres.testing.Child;
import io.chagres.testing.Project;
import io.chagres.tests.support.Clusters;
import io.chagres.tests.support.Lines;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Spark's own tests, with our manager in place of Spark's. Its SQL suites need Catalyst's tests jar, and are absent. */
@Tag("matrix")
class SparkSuitesTest {
    @Test
    void passOnTheNewestLine() throws Exception {
        pass("4.3", 25, "ShuffleNettyAutoSuite", 83);
    }

    /** For Scala 2.12, 3.5.9 is the latest release whose tests could be had. */
    @ParameterizedTest(name = "Spark {0}, JDK {1}")
    @CsvSource({
        "3.5.9_2.12, 17, ShuffleNettySuite, 80",
        "3.5_2.13, 17, ShuffleNettySuite, 80",
        "4.0, 21, ShuffleNettySuite, 80",
        "4.1, 17, ShuffleNettyAutoSuite, 80",
        "4.2, 21, ShuffleNettyAutoSuite, 80"
    })
    void pass(String spark, int java, String shuffleSuite, int atLeast) throws Exception {
        SparkLine line = Lines.find(spark, java, "suites");
        try (Workspace workspace = Workspace.open()) {
            Path home = workspace.folder().resolve("spark");
            Path reports = workspace.folder().resolve("reports");
            String classPath = String.join(
                    File.pathSeparator,
                    Lines.compile(line, workspace.folder(), SuiteRunner.class).toString(),
                    home.resolve("chagres-shuffle.jar").toString(),
                    home.resolve("jars/*").toString());
            List<String> command = new ArrayList<>(line.java());
            command.addAll(List.of("-cp", classPath, "-Xmx2g", "-Djava.io.tmpdir=" + workspace.folder()));
            command.add("-Dspark.shuffle.manager=" + ChagresShuffleManager.class.getName());
            command.addAll(List.of("-Dspark.chagres.report=" + reports, "-Dspark.ui.enabled=false"));
            command.addAll(List.of("-Dspark.test.home=" + home, SuiteRunner.class.getName()));
            for (String suite : List.of(shuffleSuite, "rdd.SortingSuite", "rdd.PairRDDFunctionsSuite")) {
                command.add("org.apache.spark." + suite);
            }
            ProcessBuilder runner =
                    new LocalCluster(workspace, Project.root()).on(line).inSparkHome(command);
            runner.environment().put("SPARK_DIST_CLASSPATH", classPath);
            runner.environment().put("JAVA_TOOL_OPTIONS", String.join(" ", Clusters.BRIEF_JVM));

            List<String> lines =
                    Child.run(Duration.ofMinutes(20), runner).ok().lines().toList();
            List<String> failed =
                    lines.stream().filter(text -> text.startsWith("failed: ")).toList();
            long passed =
                    lines.stream().filter(text -> text.startsWith("passed: ")).count();
            System.out.printf(
                    "Spark %s, JDK %d: %d of Spark's tests pass, and %d do not%n", spark, java, passed, failed.size());
            assertThat(failed).isEmpty();
            assertThat(passed).isGreaterThanOrEqualTo(atLeast);
            assertThat(shuffles(reports))
                    .hasSizeGreaterThan(50)
                    .allMatch(shuffle -> shuffle.get("chagres").asBoolean(), "took Chagres's path");
        }
    }

    private static List<JsonNode> shuffles(Path reports) throws IOException {
        List<JsonNode> shuffles = new ArrayList<>();
        for (File report : reports.toFile().listFiles()) {
            new ObjectMapper().readTree(report).get("shuffles").forEach(shuffles::add);
        }
        return shuffles;
    }
}
