package io.chagres.benchmarks.shuffle;

import io.chagres.benchmarks.Row;
import io.chagres.benchmarks.Suite;
import io.chagres.examples.cluster.LocalCluster;
import io.chagres.examples.cluster.Workspace;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** TeraSort of 1 GB on two executors: the median of three warm runs a side, each one checked. */
public final class ShuffleSuite implements Suite {
    /** Stock Spark reads same-host blocks from their files on a real cluster, but not on a local one. */
    private static final Map<String, String> SAME_HOST = Map.of("spark.shuffle.readHostLocalDisk", "true");

    @Override
    public void run(Run run) throws Exception {
        compare(run, "TeraSort 1 GB, same host", SAME_HOST, 2.5);
        compare(run, "TeraSort 1 GB, tcp against Netty", Map.of("spark.chagres.transport", "tcp"), null);
    }

    private static void compare(Run run, String name, Map<String, String> conf, @Nullable Double target)
            throws Exception {
        if (!run.wants(name)) {
            return;
        }
        System.out.println(name);
        try (Workspace workspace = Workspace.open()) {
            Map<String, String> report = new LocalCluster(workspace, run.checkout())
                    .conf(conf)
                    .submit(
                            Duration.ofMinutes(20),
                            run.checkout().resolve("examples/target/chagres-examples.jar"),
                            "io.chagres.examples.terasort.Comparison",
                            run.quick() ? List.of("100000", "1") : List.of("10000000", "3"));
            run.rows()
                    .accept(Row.ofTime(
                            name, "stock Spark", "s", seconds(report, "chagres"), seconds(report, "stock"), target));
        }
    }

    private static double seconds(Map<String, String> report, String side) {
        return Double.parseDouble(Objects.requireNonNull(report.get(side)));
    }
}
