package io.chagres.examples;

import io.chagres.examples.cluster.LocalCluster;
import io.chagres.examples.cluster.SparkLine;
import io.chagres.examples.cluster.Workspace;
import io.chagres.examples.terasort.Gensort;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Option;

/** The options of the commands that start Spark. */
final class ClusterOptions {
    static final Path CHECKOUT = Path.of(System.getProperty("chagres.checkout", ""));

    /** A bound that only a hung run reaches. */
    private static final long SLOWEST_BYTES_PER_SECOND = 1_000_000;

    @Option(
            names = "--conf",
            paramLabel = "KEY=VALUE",
            description = "A Spark setting, such as spark.chagres.transport=tcp.")
    private Map<String, String> conf = new LinkedHashMap<>();

    /** Runs a driver that needs the ML jar, on the build's own Spark. */
    Map<String, String> submit(Workspace workspace, long records, String driver, List<String> arguments)
            throws IOException, InterruptedException {
        LocalCluster cluster =
                new LocalCluster(workspace, CHECKOUT).jars(List.of(CHECKOUT.resolve(LocalCluster.SPARK_ML_JAR)));
        return submit(cluster, records, driver, arguments);
    }

    /** Runs a driver that needs the ML and ONNX jars. */
    Map<String, String> submitWithOnnx(Workspace workspace, long records, String driver, List<String> arguments)
            throws IOException, InterruptedException {
        List<Path> jars = List.of(CHECKOUT.resolve(LocalCluster.SPARK_ML_JAR), CHECKOUT.resolve(LocalCluster.ONNX_JAR));
        return submit(new LocalCluster(workspace, CHECKOUT).jars(jars), records, driver, arguments);
    }

    /** Runs a driver that needs only the shuffle. */
    Map<String, String> submit(Workspace workspace, SparkLine line, long records, String driver, List<String> arguments)
            throws IOException, InterruptedException {
        return submit(new LocalCluster(workspace, CHECKOUT).on(line), records, driver, arguments);
    }

    private Map<String, String> submit(LocalCluster cluster, long records, String driver, List<String> arguments)
            throws IOException, InterruptedException {
        Duration timeout = Duration.ofMinutes(10).plusSeconds(records / (SLOWEST_BYTES_PER_SECOND / Gensort.RECORD));
        return cluster.conf(conf)
                .submit(timeout, CHECKOUT.resolve("examples/target/chagres-examples.jar"), driver, arguments);
    }
}
