package io.chagres.tests;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.examples.cluster.LocalCluster;
import io.chagres.examples.cluster.Workspace;
import io.chagres.shuffle.ChagresShuffleManager;
import io.chagres.testing.Child;
import io.chagres.testing.Project;
import java.io.File;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.launcher.JavaModuleOptions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.scalatest.Args;
import org.scalatest.Args$;
import org.scalatest.Reporter;
import org.scalatest.Suite;
import org.scalatest.events.SuiteAborted;
import org.scalatest.events.TestFailed;
import org.scalatest.events.TestSucceeded;
import scala.Option;

/** Spark's own tests, with our manager in place of Spark's. */
@Tag("slow")
class SparkSuitesTest {
    private static final String MANAGER = ChagresShuffleManager.class.getName();

    /**
     * The one exclusion. It damages a file and expects Spark's wording of the diagnosis; the fetch failure
     * that we give it has our own. Spark's SQL suites are absent because they need Catalyst's tests jar.
     */
    private static final String EXCLUDED = "failed: SPARK-36206: shuffle checksum detect disk corruption";

    @ParameterizedTest
    @CsvSource({"ShuffleNettyAutoSuite, 19", "rdd.SortingSuite, 15", "rdd.PairRDDFunctionsSuite, 49"})
    void passes(String suite, int atLeast) throws IOException {
        try (Workspace workspace = Workspace.open()) {
            String suites = Project.root()
                    .resolve("tests/target/spark-suites/spark-core_2.13-tests.jar")
                    .toString();
            String classPath = System.getProperty("java.class.path") + File.pathSeparator + suites;
            List<String> flags = new ArrayList<>(List.of(JavaModuleOptions.defaultModuleOptionArray()));
            flags.addAll(List.of("-cp", classPath, "-Xmx2g", "-Djava.io.tmpdir=" + workspace.folder()));
            flags.addAll(List.of("-Dspark.shuffle.manager=" + MANAGER, "-Dspark.ui.enabled=false"));
            flags.add("-Dspark.test.home=" + workspace.folder().resolve("spark"));
            ProcessBuilder runner = new LocalCluster(workspace, Project.root())
                    .inSparkHome(Child.java(flags, Runner.class, "org.apache.spark." + suite));
            runner.environment().put("SPARK_DIST_CLASSPATH", classPath);
            runner.environment().put("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");

            List<String> lines =
                    Child.run(Duration.ofMinutes(20), runner).ok().lines().toList();
            List<String> failed =
                    lines.stream().filter(line -> line.startsWith("failed: ")).toList();
            long passed =
                    lines.stream().filter(line -> line.startsWith("passed: ")).count();
            System.out.println(
                    suite + ": " + passed + " of Spark's tests pass, and " + failed.size() + " are excluded");
            assertThat(failed).allMatch(line -> line.startsWith(EXCLUDED) && line.contains("damaged shuffle data"));
            assertThat(passed).isGreaterThanOrEqualTo(atLeast);
        }
    }

    static final class Runner {
        private Runner() {}

        static void main(String[] arguments) throws ReflectiveOperationException {
            Suite suite = Class.forName(arguments[0])
                    .asSubclass(Suite.class)
                    .getConstructor()
                    .newInstance();
            if (arguments[0].contains("Shuffle")) { // These ignore system properties.
                ((SparkConf) suite.getClass().getMethod("conf").invoke(suite)).set("spark.shuffle.manager", MANAGER);
            }
            Reporter reporter = event -> {
                switch (event) {
                    case TestSucceeded passed -> System.out.println("\npassed: " + passed.testName());
                    case TestFailed failed ->
                        System.out.println("\nfailed: " + failed.testName() + ": "
                                + failed.message().replace('\n', ' '));
                    case SuiteAborted aborted -> System.out.println("\nfailed: the suite: " + aborted.message());
                    default -> {}
                }
            };
            Args$ defaults = Args$.MODULE$;
            suite.run(
                            Option.empty(),
                            new Args(
                                    reporter,
                                    defaults.apply$default$2(),
                                    defaults.apply$default$3(),
                                    defaults.apply$default$4(),
                                    defaults.apply$default$5(),
                                    defaults.apply$default$6(),
                                    defaults.apply$default$7(),
                                    defaults.apply$default$8(),
                                    defaults.apply$default$9(),
                                    defaults.apply$default$10()))
                    .waitUntilCompleted();
            System.exit(0);
        }
    }
}
