package io.chagres.benchmarks.soak;

import io.chagres.benchmarks.Row;
import io.chagres.benchmarks.Suite;
import io.chagres.examples.cluster.LocalCluster;
import io.chagres.examples.cluster.Workspace;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Runs a {@link SoakDriver}, and fails unless its end is level with its second quarter. */
public final class SoakSuite implements Suite {
    private static final int HEAP_MIB = 512;

    @Override
    public void run(Run run) throws IOException, InterruptedException {
        Duration length = run.quick() ? Duration.ofSeconds(30) : Duration.ofMinutes(20);
        Path checkout = run.checkout().toAbsolutePath();
        Map<String, String> report;
        try (Workspace workspace = Workspace.open()) {
            report = new LocalCluster(workspace, checkout)
                    .executorMib(HEAP_MIB)
                    .jars(List.of(
                            checkout.resolve(LocalCluster.SPARK_ML_JAR),
                            checkout.resolve("examples/target/chagres-examples.jar")))
                    .conf(Map.of(
                            // A heap that is resident from the start cannot hide or fake a trend.
                            "spark.executor.extraJavaOptions", "-Xms" + HEAP_MIB + "m -XX:+AlwaysPreTouch",
                            "spark.chagres.transport", "tcp",
                            "spark.memory.offHeap.enabled", "true",
                            "spark.memory.offHeap.size", "64m",
                            "spark.shuffle.spill.numElementsForceSpillThreshold", "15000",
                            "spark.task.maxFailures", "100",
                            "spark.unsafe.exceptionOnMemoryLeak", "true"))
                    .submit(
                            length.plusMinutes(10), checkout.resolve("benchmarks/target/chagres-benchmarks.jar"),
                            SoakDriver.class.getName(), List.of(length.toString()));
        }
        List<String> grown = new ArrayList<>();
        for (Vital vital : Vital.values()) {
            double early = Double.parseDouble(Objects.requireNonNull(report.get("early " + vital)));
            double late = Double.parseDouble(Objects.requireNonNull(report.get("late " + vital)));
            double allowed = early + vital.slack; // In both ratios, since a figure may be zero.
            run.rows()
                    .accept(new Row(
                            "soak: " + vital.label,
                            "second quarter",
                            vital.unit,
                            late,
                            early,
                            allowed / (late + vital.slack),
                            allowed / (allowed + vital.slack)));
            if (late > allowed) {
                grown.add(vital.label);
            }
        }
        if (!grown.isEmpty() && !run.quick()) { // A quick run ends before the JVM has warmed up.
            throw new IllegalStateException("these did not stay flat: " + String.join(", ", grown));
        }
    }
}
