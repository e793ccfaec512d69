package io.chagres.tests.support;

import io.chagres.examples.cluster.Driver;
import io.chagres.examples.cluster.LocalCluster;
import io.chagres.examples.cluster.Workspace;
import io.chagres.testing.Project;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.api.java.JavaSparkContext;

/** Submits the tests' drivers to two executor JVMs. Chagres gets there only as {@code --jars chagres-shuffle.jar}. */
public final class Clusters {
    /** For runs that are over before the optimizing compiler pays off. */
    public static final List<String> BRIEF_JVM = List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");

    private static Path jar;

    private Clusters() {}

    public static Map<String, String> submit(Class<?> driver, Map<String, String> conf, String... arguments)
            throws IOException, InterruptedException {
        try (Workspace workspace = Workspace.open()) {
            return brief(workspace)
                    .conf(conf)
                    .submit(Duration.ofMinutes(6), jar(), driver.getName(), List.of(arguments));
        }
    }

    public static LocalCluster brief(Workspace workspace) {
        return new LocalCluster(workspace, Project.root()).executorMib(1024).jvmFlags(BRIEF_JVM);
    }

    public static void requirePySpark() {
        String _ = Project.pythonWith("pyspark");
    }

    public static synchronized Path jar() {
        if (jar == null) {
            Path root = Project.root();
            Path file = root.resolve("tests/target/drivers.jar");
            String tests = root.resolve("tests/target/test-classes").toString();
            String examples = root.resolve("examples/target/classes").toString();
            Jdk.run("jar", List.of("-cf", file.toString(), "-C", tests, "io", "-C", examples, "io"));
            jar = file;
        }
        return jar;
    }

    /** For a driver: its results, plus how the executors got there. */
    public static Map<String, String> report(JavaSparkContext spark, Map<String, String> results) {
        Map<String, String> report = new HashMap<>(results);
        Driver.counters(spark).forEach((name, count) -> report.put(name, count.toString()));
        report.put("transport", Driver.transport(spark));
        report.put(
                "open files",
                Driver.onEachExecutor(spark, Clusters::openShuffleFiles)
                        .values()
                        .toString());
        report.put("spark", spark.version());
        return report;
    }

    /** How many descriptors of this process point into Spark's local folders. */
    public static int openShuffleFiles() throws IOException {
        int open = 0;
        for (File descriptor : new File("/proc/self/fd").listFiles()) {
            try {
                open += Files.readSymbolicLink(descriptor.toPath()).toString().contains("/blockmgr-") ? 1 : 0;
            } catch (NoSuchFileException e) {
                // Closed since it was listed.
            }
        }
        return open;
    }

    public static long count(Map<String, String> report, String counter) {
        return Long.parseLong(report.get(counter));
    }
}
