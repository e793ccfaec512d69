package io.chagres.examples;

import io.chagres.examples.cluster.LocalCluster;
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
    /** A bound that only a hung run reaches. */
    private static final long SLOWEST_BYTES_PER_SECOND = 1_000_000;

    @Option(
            names = "--conf",
            paramLabel = "KEY=VALUE",
            description = "A Spark setting, such as spark.chagres.transport=tcp.")
    private Map<String, String> conf = new LinkedHashMap<>();

    Map<String, String> submit(Workspace workspace, long records, String driver, List<String> arguments)
            throws IOException, InterruptedException {
        Path checkout = Path.of(System.getProperty("chagres.checkout", ""));
        Duration timeout = Duration.ofMinutes(10).plusSeconds(records / (SLOWEST_BYTES_PER_SECOND / Gensort.RECORD));
        return new LocalCluster(workspace, checkout)
                .conf(conf)
                .jars(List.of(checkout.resolve(LocalCluster.SPARK_ML_JAR)))
                .submit(timeout, checkout.resolve("examples/target/chagres-examples.jar"), driver, arguments);
    }
}
