package io.chagres.tests.shuffle;

import static io.chagres.tests.support.Clusters.count;
import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.examples.cluster.Driver;
import io.chagres.tests.support.Jobs;
import io.chagres.tests.support.SeededJobs;
import java.io.File;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.spark.ExecutorAllocationClient;
import org.apache.spark.HashPartitioner;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.scheduler.ExecutorDecommissionInfo;
import org.apache.spark.util.LongAccumulator;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import scala.Option;
import scala.Tuple2;

/** A standalone cluster of two hosts that share no files. */
@Tag("long")
class TwoHostsTest {
    private static final Map<String, String> DYNAMIC = Map.of(
            "spark.dynamicAllocation.enabled", "true",
            "spark.dynamicAllocation.initialExecutors", "2",
            "spark.dynamicAllocation.executorIdleTimeout", "8s",
            "spark.executor.cores", "1");

    private static TwoHosts hosts;

    @BeforeAll
    static void start() throws IOException {
        hosts = new TwoHosts(Map.of());
    }

    @AfterAll
    static void stop() {
        if (hosts != null) {
            hosts.close();
        }
    }

    @Test
    void defaultSettingsGiveTcpWithTheJarOnTheExtraClassPath() throws Exception {
        Map<String, String> conf =
                Map.of("spark.executor.extraClassPath", hosts.jar().toString());
        Map<String, String> report = hosts.submit(
                ClusterShuffleTest.JobsDriver.class,
                conf,
                command -> {
                    command.subList(command.indexOf("--jars"), command.indexOf("--jars") + 2)
                            .clear();
                    int classPath = command.indexOf("-cp") + 1; // What spark.driver.extraClassPath becomes.
                    command.set(classPath, hosts.jar() + File.pathSeparator + command.get(classPath));
                },
                "seeded");
        assertThat(report).containsAllEntriesOf(Jobs.stock()).containsAllEntriesOf(SeededJobs.stock());
        assertThat(report.get("transport")).startsWith("tcp (");
        assertThat(count(report, "tcpBytes")).isPositive();
        assertThat(report).containsEntry("sparkFetcherBytes", "0").containsEntry("buffersInUse", "0");
    }

    @Test
    void wireEncryptionKeepsEveryBlockOffOurTransport() throws Exception {
        Map<String, String> conf = Map.of(
                "spark.authenticate", "true",
                "spark.authenticate.secret", "a secret for this test",
                "spark.network.crypto.enabled", "true");
        try (TwoHosts secured = new TwoHosts(conf)) {
            Map<String, String> report = secured.submit(ClusterShuffleTest.JobsDriver.class, conf, _ -> {}, "seeded");
            assertThat(report).containsAllEntriesOf(Jobs.stock()).containsAllEntriesOf(SeededJobs.stock());
            assertThat(report.get("transport")).contains("Chagres does not encrypt");
            assertThat(report).containsEntry("tcpBytes", "0").containsEntry("verbsBytes", "0");
            assertThat(count(report, "sparkFetcherBytes")).isPositive();
        }
    }

    @Test
    void theShuffleServiceServesTheBlocksOfExecutorsThatHaveLeft() throws Exception {
        Map<String, String> conf = new HashMap<>(DYNAMIC);
        conf.put("spark.shuffle.service.enabled", "true");
        conf.put("spark.dynamicAllocation.shuffleTracking.enabled", "false");
        assertReadTwiceAndWrittenOnce(conf, "wait until idle", "0");
    }

    @Test
    void shuffleTrackingKeepsExecutorsThatHaveBlocks() throws Exception {
        assertReadTwiceAndWrittenOnce(DYNAMIC, "wait", "2");
    }

    @Test
    void decommissioningMovesBlocks() throws Exception {
        Map<String, String> conf = Map.of(
                "spark.decommission.enabled", "true",
                "spark.storage.decommission.enabled", "true",
                "spark.storage.decommission.shuffleBlocks.enabled", "true",
                "spark.storage.decommission.replicationReattemptInterval", "500ms");
        assertReadTwiceAndWrittenOnce(conf, "decommission", "1");
    }

    @Test
    void aSpeculativeCopyOvertakesASlowWriter() throws Exception {
        Map<String, String> conf = Map.of(
                "spark.speculation",
                "true",
                "spark.speculation.quantile",
                "0.5",
                "spark.speculation.efficiency.enabled",
                "false");
        assertReadTwiceAndWrittenOnce(conf, "straggle", "2");
    }

    private static void assertReadTwiceAndWrittenOnce(Map<String, String> conf, String between, String executorsLeft)
            throws Exception {
        Map<String, String> report = hosts.submit(TwiceDriver.class, conf, _ -> {}, between);
        assertThat(report)
                .containsEntry("first", report.get("expected"))
                .containsEntry("second", report.get("expected"))
                .containsEntry("written", "4000")
                .containsEntry("executors", executorsLeft);
    }

    /** Reads a shuffle, lets something happen, and reads it again. */
    public static final class TwiceDriver {
        private TwiceDriver() {}

        public static void main(String[] arguments) throws IOException {
            Driver.run(() -> {
                try (JavaSparkContext spark = Driver.start(Driver.withChagres().setAppName("twice"))) {
                    return run(spark, arguments[0]);
                }
            });
        }

        private static Map<String, String> run(JavaSparkContext spark, String between) throws InterruptedException {
            JavaPairRDD<Integer, byte[]> input =
                    Jobs.pairs(spark, 4000, (random, i) -> new Tuple2<>(i, Jobs.bytes(random, 2000)));
            LongAccumulator written = spark.sc().longAccumulator();
            JavaPairRDD<Integer, byte[]> shuffled = input.mapToPair(record -> {
                        written.add(1L);
                        // Longer than the driver waits: only a copy of the task can finish the job.
                        boolean straggles = between.equals("straggle") && record._1() == 3500;
                        Thread.sleep(straggles && TaskContext.get().attemptNumber() == 0 ? 3_600_000 : 1);
                        return record;
                    })
                    .partitionBy(new HashPartitioner(4));
            Map<String, String> report = new HashMap<>(Map.of("first", Jobs.anyOrder(shuffled)));
            switch (between) {
                case "wait until idle" -> awaitExecutors(spark, 0);
                case "wait" -> Thread.sleep(12_000);
                case "decommission" -> {
                    ((ExecutorAllocationClient) spark.sc().schedulerBackend())
                            .decommissionExecutor(
                                    "0", new ExecutorDecommissionInfo("a test", Option.empty()), true, false);
                    awaitExecutors(spark, 1);
                }
                default -> {}
            }
            report.put("executors", Integer.toString(executors(spark)));
            report.put("second", Jobs.anyOrder(shuffled));
            report.put("written", written.value().toString());
            report.put("expected", Jobs.anyOrder(input));
            return report;
        }

        private static int executors(JavaSparkContext spark) {
            return spark.sc().getExecutorIds().size();
        }

        private static void awaitExecutors(JavaSparkContext spark, int count) throws InterruptedException {
            while (executors(spark) != count) {
                Thread.sleep(100);
            }
        }
    }
}
