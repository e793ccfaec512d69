package io.chagres.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.shuffle.ChagresShuffleManager;
import io.chagres.shuffle.internal.entry.AnsweringResolver;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import scala.Option;
import scala.Tuple2;

/** The adapter in {@code local[2]}, with stock Spark as the oracle. */
class LocalShuffleTest {
    private final SparkConf conf = Jobs.local()
            .set("spark.shuffle.manager", ChagresShuffleManager.class.getName())
            .set("spark.unsafe.exceptionOnMemoryLeak", "true");

    @SuppressWarnings("deprecation") // Its replacement is not in Spark 4.2.
    static ChagresShuffleManager manager() {
        return (ChagresShuffleManager) SparkEnv.get().shuffleManager();
    }

    private Map<String, Long> runJobs() {
        Map<String, String> expected = Jobs.stock();
        try (JavaSparkContext spark = new JavaSparkContext(conf)) {
            assertThat(Jobs.runAll(spark)).isEqualTo(expected);
            Map<String, Long> counters = manager().counters();
            assertThat(counters).containsEntry("buffersInUse", 0L).containsEntry("offHeapPageBytes", 0L);
            return counters;
        }
    }

    @Test
    void givesStockSparksResults() {
        Map<String, Long> counters = runJobs();
        for (String used : List.of("fileBytes", "radixSortedRecords", "comparisonSortedRecords", "sparkSorts")) {
            assertThat(counters.get(used)).as(used).isPositive();
        }
        assertThat(counters).containsEntry("sparkFetcherBytes", 0L).containsEntry("sorterSpills", 0L);
    }

    @Test
    void givesThemWithKryoCompressionOffHeapPagesAndSpills() {
        conf.set("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
                .set("spark.shuffle.compress", "true")
                .set("spark.memory.offHeap.enabled", "true")
                .set("spark.memory.offHeap.size", "128m")
                .set("spark.shuffle.spill.numElementsForceSpillThreshold", "2000");
        Map<String, Long> counters = runJobs();
        assertThat(counters.get("writerSpills")).isGreaterThan(20);
        assertThat(counters.get("sorterSpills")).isGreaterThan(20);
    }

    @Test
    @org.junit.jupiter.api.Tag("slow")
    void givesThemForSeededJobsAndOddShapes() {
        Map<String, String> expected = SeededJobs.stock();
        assertThat(expected.values()).doesNotHaveDuplicates();
        try (JavaSparkContext spark = new JavaSparkContext(conf.set("spark.shuffle.compress", "true"))) {
            assertThat(SeededJobs.runAll(spark)).isEqualTo(expected);
        }
    }

    private static JavaPairRDD<Integer, String> shuffled(JavaSparkContext spark) {
        return Jobs.pairs(spark, 100, (_, i) -> new Tuple2<>(i, "v" + i)).partitionBy(new HashPartitioner(3));
    }

    @Test
    void aFailedTaskAndACleanedShuffleLeaveNothing(@TempDir Path folder) throws IOException {
        try (JavaSparkContext spark = new JavaSparkContext(conf.set("spark.local.dir", folder.toString()))) {
            JavaPairRDD<Integer, String> records = shuffled(spark);
            assertThat(records.count()).isEqualTo(100);
            assertThat(files(folder))
                    .as("data, index and checksum of four maps")
                    .hasSize(12);

            JavaPairRDD<Integer, Integer> failing = records.coalesce(1)
                    .mapToPair(record -> new Tuple2<>(record._1(), 1 / (record._1() - 50)))
                    .partitionBy(new HashPartitioner(2));
            assertThatThrownBy(failing::count).hasMessageContaining("/ by zero");
            assertThat(manager().counters()).containsEntry("buffersInUse", 0L);
            assertThat(Clusters.openShuffleFiles()).isZero();

            int shuffleId =
                    ((ShuffleDependency<?, ?, ?>) records.rdd().dependencies().head()).shuffleId();
            spark.sc().cleaner().get().doCleanupShuffle(shuffleId, true);
            assertThat(files(folder)).isEmpty();
        }
    }

    private static List<Path> files(Path folder) throws IOException {
        try (Stream<Path> files = Files.walk(folder)) {
            return files.filter(Files::isRegularFile).toList();
        }
    }

    @Test
    void leavesEncryptedShufflesToSpark() {
        try (JavaSparkContext spark = new JavaSparkContext(conf.set("spark.io.encryption.enabled", "true"))) {
            assertThat(shuffled(spark).count()).isEqualTo(100);
            assertThat(manager().transport()).isEqualTo("Spark's own, because spark.io.encryption.enabled is set");
        }
    }

    @Test
    void listensWhereSparkBindsAndNotWhereItAdvertises() throws IOException {
        InetAddress bound = InetAddress.ofLiteral("127.0.0.2");
        try (ServerSocket taken = new ServerSocket(0, 1, bound)) {
            conf.set("spark.driver.bindAddress", bound.getHostAddress())
                    .set("spark.driver.host", "127.0.0.3")
                    .set("spark.chagres.transport", "tcp")
                    .set("spark.chagres.port", Integer.toString(taken.getLocalPort()));
            try (JavaSparkContext spark = new JavaSparkContext(conf)) {
                assertThat(shuffled(spark).count()).isEqualTo(100);
                // The card starts with a version and the port.
                int port = manager()
                        .shuffleBlockResolver()
                        .getBlockData(AnsweringResolver.CARD, Option.empty())
                        .nioByteBuffer()
                        .getChar(4);
                assertThat(port).isBetween(taken.getLocalPort() + 1, taken.getLocalPort() + 16);
                try (Socket socket = new Socket(bound, port)) {
                    assertThat(socket.isConnected()).isTrue();
                }
            }
        }
    }

    @Test
    void aBadSettingStopsTheApplicationAtItsStart() {
        assertThatThrownBy(() -> new JavaSparkContext(conf.set("spark.chagres.transport", "pigeon")).close())
                .hasRootCauseMessage("spark.chagres.transport is 'pigeon', but must be auto, verbs or tcp.");
    }
}
