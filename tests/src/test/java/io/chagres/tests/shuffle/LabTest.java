package io.chagres.tests.shuffle;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.examples.Demo;
import io.chagres.examples.cluster.Driver;
import io.chagres.examples.cluster.LocalCluster;
import io.chagres.examples.cluster.Workspace;
import io.chagres.shuffle.ChagresShuffleManager;
import io.chagres.testing.Child;
import io.chagres.testing.Lab;
import io.chagres.testing.Project;
import io.chagres.tests.support.Clusters;
import io.chagres.tests.support.Jobs;
import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import scala.Function1;
import scala.Tuple2;
import scala.collection.Iterator;

/** The main job on the kernel's Soft-RoCE driver, with the device's own counters as the witness. */
class LabTest {
    /** No packet carries more. */
    private static final int LARGEST_MTU = 4096;

    @Test
    @Tag("slow")
    void aSecondJvmPullsAProductByRdmaRead() {
        String output = Lab.runMain(Duration.ofMinutes(6), Pull.class).ok();
        System.out.print(output);
        assertThat(output).contains("the product is right").contains("transport  verbs");
        assertThat(number(output, "sent_pkts")).isGreaterThan(512 * 512 * 4 / LARGEST_MTU);
        // The bytes did not travel as messages: the device counts those apart.
        assertThat(number(output, "rdma_sends")).isBetween(1L, 32L);
    }

    @Test
    @Tag("slow")
    void aSparkShuffleCrossesQueuePairs() {
        String output = shuffle(List.of(), "plain").ok();
        System.out.print(output);
        assertThat(output).contains("same=true").contains("transport=verbs");
        long crossed = number(output, "verbsBytes");
        assertThat(crossed).isGreaterThan(number(output, "writtenBytes") / 4);
        assertThat(number(output, "tcpBytes") + number(output, "sparkFetcherBytes"))
                .isZero();
        assertThat(number(output, "sent_pkts")).isGreaterThan(crossed / LARGEST_MTU);
    }

    @Test
    @Tag("long")
    void aShuffleOverVerbsSurvivesAKilledExecutor() {
        assertThat(shuffle(List.of(), "kill").ok()).contains("same=true").contains("killed=true");
    }

    @Test
    @Tag("long")
    void aTinyMemlockIsAClearFailure() {
        // Root is exempt from the limit unless it gives up this capability.
        Child.Result result =
                shuffle(List.of("prlimit", "--memlock=16384", "setpriv", "--bounding-set", "-ipc_lock"), "plain");
        assertThat(result.exitCode()).isNotZero();
        assertThat(result.output()).contains("Chagres cannot honour spark.chagres.transport=verbs", "memlock");
    }

    @Test
    @Tag("long")
    void executorsWithAndWithoutRdmaMixAndTheDriverIsWarned() {
        // Three hosts are played by executors that share no memory and may not list each other's folders.
        String script =
                "mount -o remount,size=1m /dev/shm && exec setpriv --bounding-set -dac_override,-dac_read_search \"$@\"";
        String output = shuffle(List.of("sh", "-c", script, "sh"), "mixed").ok();
        assertThat(output).contains("same=true", "an executor has an RDMA device, but its blocks go by tcp");
        assertThat(List.of(number(output, "verbsBytes"), number(output, "tcpBytes"), number(output, "peakPinnedBytes")))
                .doesNotContain(0L);
        assertThat(number(output, "sparkFetcherBytes")).isZero();
    }

    private static Child.Result shuffle(List<String> prefix, String scenario) {
        ProcessBuilder guest = new ProcessBuilder(
                Lab.java(List.of(), Shuffle.class, Clusters.jar().toString(), scenario));
        guest.command().addAll(0, prefix);
        guest.environment().put("LAB_MEM", "3G");
        return Lab.run(Duration.ofMinutes(12), guest);
    }

    private static long number(String output, String name) {
        Matcher matcher = Pattern.compile("\\b" + name + "=(\\d+)").matcher(output);
        assertThat(matcher.find()).as("%s in %s", name, output).isTrue();
        return Long.parseLong(matcher.group(1));
    }

    /** Runs in a new guest, whose counters start at zero. */
    static final class Pull {
        private Pull() {}

        static void main() {
            List<String> demo = Lab.java(List.of(), Demo.class, "pull", "--transport", "verbs");
            System.out.println(Child.run(Duration.ofMinutes(5), demo).ok() + Lab.counters());
        }
    }

    /** Runs in a new guest, whose counters start at zero. */
    static final class Shuffle {
        private Shuffle() {}

        static void main(String[] arguments) throws IOException, InterruptedException {
            boolean mixed = arguments[1].equals("mixed");
            try (Workspace workspace = Workspace.open()) {
                Map<String, String> report = new LocalCluster(workspace, Project.root())
                        .executorMib(512)
                        .jvmFlags(Lab.JVM_FLAGS)
                        .conf(Map.of(
                                "spark.master",
                                "local-cluster[" + (mixed ? 3 : 2) + ",1,512]",
                                "spark.chagres.transport",
                                mixed ? "auto" : "verbs",
                                "spark.network.timeout",
                                "600s",
                                "spark.executor.heartbeatInterval",
                                "120s",
                                "spark.worker.timeout",
                                "600",
                                "spark.locality.wait",
                                "0",
                                "spark.shuffle.reduceLocality.enabled",
                                "false"))
                        .submit(
                                Duration.ofMinutes(11),
                                Path.of(arguments[0]),
                                ShuffleDriver.class.getName(),
                                List.of(arguments[1]));
                System.out.println(report + "\n" + Lab.counters());
            }
        }
    }

    public static final class ShuffleDriver {
        private ShuffleDriver() {}

        public static void main(String[] arguments) throws IOException {
            Driver.run(() -> {
                try (JavaSparkContext spark = Driver.start(Driver.withChagres().setAppName("lab"))) {
                    if (arguments[0].equals("mixed")) {
                        return mixed(spark);
                    }
                    JavaPairRDD<Integer, byte[]> input =
                            Jobs.pairs(spark, 4000, (random, i) -> new Tuple2<>(i, Jobs.bytes(random, 1000)));
                    JavaPairRDD<Integer, byte[]> shuffled = input.partitionBy(new HashPartitioner(4));
                    boolean kill = arguments[0].equals("kill");
                    String rows =
                            Jobs.anyOrder(kill ? LostExecutorTest.losingAServer(spark, shuffled, "KILL") : shuffled);
                    Map<String, String> results = Map.of(
                            "same", Boolean.toString(rows.equals(Jobs.anyOrder(input))),
                            "killed",
                                    Boolean.toString(LostExecutorTest.marker("KILL server")
                                            .exists()));
                    return kill ? results : Clusters.report(spark, results);
                }
            });
        }

        @SuppressWarnings("deprecation") // The replacement of shuffleManager() is not in Spark 4.2.
        private static Map<String, String> mixed(JavaSparkContext spark) {
            Driver.onEachExecutor(spark, () -> {
                if (SparkEnv.get().executorId().equals("2")) {
                    System.setProperty("chagres.verbs.library", "/no/libibverbs.so");
                }
                return folder().setReadable(false, false);
            });
            // Barriers put a map and a reducer on each executor.
            JavaPairRDD<Integer, byte[]> input = spark.parallelize(List.of(0, 1, 2), 3)
                    .flatMapToPair(part -> IntStream.range(0, 300)
                            .mapToObj(i -> new Tuple2<>(i, new byte[1000 + part]))
                            .iterator());
            String rows = Jobs.anyOrder(spread(spread(input).partitionBy(new HashPartitioner(3))));
            Driver.onEachExecutor(spark, () -> folder().setReadable(true));
            return Clusters.report(
                    spark,
                    Map.of(
                            "same",
                            Boolean.toString(rows.equals(Jobs.anyOrder(input))),
                            "report",
                            ((ChagresShuffleManager) SparkEnv.get().shuffleManager()).report()));
        }

        private static JavaPairRDD<Integer, byte[]> spread(JavaPairRDD<Integer, byte[]> records) {
            return JavaPairRDD.fromJavaRDD(records.rdd()
                    .barrier()
                    .mapPartitions(new Same<Iterator<Tuple2<Integer, byte[]>>>(), false, records.classTag())
                    .toJavaRDD());
        }

        private record Same<T>() implements Function1<T, T>, Serializable {
            @Override
            public T apply(T value) {
                return value;
            }
        }

        private static File folder() {
            return SparkEnv.get().blockManager().diskBlockManager().localDirs()[0];
        }
    }
}
