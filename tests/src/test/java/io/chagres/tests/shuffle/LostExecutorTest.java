package io.chagres.tests.shuffle;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.examples.cluster.Driver;
import io.chagres.tests.support.Clusters;
import io.chagres.tests.support.Jobs;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import scala.Tuple2;

/** An executor is killed or frozen in the middle of a write, or while another fetches from it. */
@Tag("long")
class LostExecutorTest {
    private static final List<String> SIGNALS = List.of("KILL", "STOP");

    @Test
    void theJobStillGivesTheRightRows() throws Exception {
        Map<String, String> report = Clusters.submit(
                LossDriver.class,
                Map.of(
                        "spark.chagres.transport", "tcp",
                        "spark.chagres.timeout", "5s",
                        "spark.network.timeout", "20s",
                        "spark.network.timeoutInterval", "2s",
                        "spark.executor.heartbeatInterval", "2s",
                        "spark.shuffle.io.maxRetries", "0",
                        "spark.stage.maxConsecutiveAttempts", "10"));
        for (String signal : SIGNALS) {
            assertThat(report.get(signal + " writer")).isEqualTo(report.get("expected") + " after a loss");
            assertThat(report.get(signal + " server")).isEqualTo(report.get("expected") + " after a loss");
        }
    }

    /** Sends a signal, the first time that any executor of the application asks under this name. */
    static void signalOnce(String name, String signal, long pid) throws IOException, InterruptedException {
        if (marker(name).createNewFile()) {
            new ProcessBuilder("bash", "-c", "kill -$0 $1", signal, Long.toString(pid))
                    .start()
                    .waitFor();
        }
    }

    static File marker(String name) {
        return new File(System.getProperty("java.io.tmpdir"), name);
    }

    /** A shuffle whose first reducer to get going signals the other executor. */
    static JavaPairRDD<Integer, byte[]> losingAServer(
            JavaSparkContext spark, JavaPairRDD<Integer, byte[]> shuffled, String signal) {
        List<Long> pids = List.copyOf(
                Driver.onEachExecutor(spark, () -> ProcessHandle.current().pid())
                        .values());
        return shuffled.mapValues(value -> {
            signalOnce(
                    signal + " server",
                    signal,
                    pids.get(pids.get(0) == ProcessHandle.current().pid() ? 1 : 0));
            return value;
        });
    }

    public static final class LossDriver {
        private LossDriver() {}

        public static void main(String[] arguments) throws IOException {
            Driver.run(() -> {
                try (JavaSparkContext spark = Driver.start(Driver.withChagres().setAppName("loss"))) {
                    return run(spark);
                }
            });
        }

        private static Map<String, String> run(JavaSparkContext spark) throws InterruptedException {
            JavaPairRDD<Integer, byte[]> input =
                    Jobs.pairs(spark, 3200, (random, i) -> new Tuple2<>(i, Jobs.bytes(random, 10_000)));
            Map<String, String> results = new TreeMap<>(Map.of("expected", Jobs.anyOrder(input)));
            for (String signal : SIGNALS) {
                // Round-robin after a shuffle is an indeterminate stage: Spark must rerun all of it.
                JavaPairRDD<Integer, byte[]> losingAWriter = input.partitionBy(new HashPartitioner(4))
                        .mapToPair(record -> {
                            if (record._1() == 2003) {
                                signalOnce(
                                        signal + " writer",
                                        signal,
                                        ProcessHandle.current().pid());
                            }
                            return record;
                        })
                        .repartition(2);
                record(spark, results, signal + " writer", losingAWriter);
                record(
                        spark,
                        results,
                        signal + " server",
                        losingAServer(spark, input.partitionBy(new HashPartitioner(2)), signal));
            }
            return results;
        }

        private static void record(
                JavaSparkContext spark, Map<String, String> results, String name, JavaPairRDD<?, ?> rows)
                throws InterruptedException {
            results.put(name, Jobs.anyOrder(rows) + (marker(name).exists() ? " after a loss" : ""));
            // The worker replaces a lost executor, a frozen one only after Spark has given up on it.
            while (!works(spark)) {
                Thread.sleep(1000);
            }
        }

        private static boolean works(JavaSparkContext spark) {
            try {
                return Driver.onEachExecutor(spark, () -> true).size() == 2;
            } catch (Exception e) {
                return false;
            }
        }
    }
}
