package io.chagres.tests.shuffle;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.shuffle.ChagresShuffleManager;
import io.chagres.tests.support.Jobs;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.spark.HashPartitioner;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.shuffle.ShuffleBlockInfo;
import org.apache.spark.shuffle.sort.SortShuffleManager;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.FallbackStorage;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import scala.Option;
import scala.Tuple2;

/** Blocks by Spark's fetcher. One local Spark serves them to itself, under the name of another executor. */
class SparkFetcherTest {
    private final SparkConf conf = Jobs.local()
            .set("spark.shuffle.manager", ChagresShuffleManager.class.getName())
            .set("spark.driver.bindAddress", "127.0.0.1")
            .set("spark.shuffle.readHostLocalDisk", "false");

    private static MapOutputTrackerMaster tracker() {
        return (MapOutputTrackerMaster) SparkEnv.get().mapOutputTracker();
    }

    private static List<MapStatus> maps(int shuffle) {
        return List.of(tracker().shuffleStatuses().apply(shuffle).mapStatuses());
    }

    private static void moveToPort(int shuffle, int port) {
        for (MapStatus map : maps(shuffle)) {
            tracker()
                    .updateMapOutput(
                            shuffle, map.mapId(), BlockManagerId.apply("other", "127.0.0.1", port, Option.empty()));
        }
    }

    private static int sparksPort() {
        return SparkEnv.get().blockManager().blockManagerId().port();
    }

    private static JavaPairRDD<Integer, byte[]> shuffled(JavaSparkContext spark) {
        return Jobs.pairs(spark, 400, (random, i) -> new Tuple2<>(i, Jobs.bytes(random, 10_000)))
                .partitionBy(new HashPartitioner(1));
    }

    private static int shuffleOf(JavaPairRDD<?, ?> shuffled) {
        return ((ShuffleDependency<?, ?, ?>) shuffled.rdd().dependencies().head()).shuffleId();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aBlockThatTheNetworkDamagedIsFetchedAgain(boolean encryptedAndToDisk) throws IOException {
        if (encryptedAndToDisk) {
            conf.set("spark.io.encryption.enabled", "true")
                    .set("spark.network.maxRemoteBlockSizeFetchToMem", "100k")
                    .set("spark.reducer.maxReqsInFlight", "1");
        }
        try (JavaSparkContext spark = new JavaSparkContext(conf);
                ServerSocket relay = new ServerSocket(0, 9, InetAddress.getLoopbackAddress())) {
            JavaPairRDD<Integer, byte[]> shuffled = shuffled(spark);
            String expected = Jobs.anyOrder(shuffled);
            long written = LocalShuffleTest.manager().counters().get("writtenBytes");
            Thread.startVirtualThread(() -> relay(relay, sparksPort(), new AtomicLong(500_000)));
            moveToPort(shuffleOf(shuffled), relay.getLocalPort());

            assertThat(Jobs.anyOrder(shuffled)).isEqualTo(expected);
            Map<String, Long> counters = LocalShuffleTest.manager().counters();
            assertThat(counters).as("no map ran again").containsEntry("writtenBytes", written);
            assertThat(counters.get("sparkFetcherBytes"))
                    .as("one block of four came twice")
                    .isBetween(written * 12 / 10, written * 13 / 10);
        }
    }

    /** Passes bytes on, and flips a bit of the replies after so many. */
    static void relay(ServerSocket from, int port, AtomicLong untilDamage) {
        try {
            while (true) {
                Socket near = from.accept();
                Socket far = new Socket(InetAddress.getLoopbackAddress(), port);
                Thread.startVirtualThread(() -> copy(near, far, new AtomicLong(-1)));
                Thread.startVirtualThread(() -> copy(far, near, untilDamage));
            }
        } catch (IOException e) {
            // The test has closed it.
        }
    }

    private static void copy(Socket from, Socket to, AtomicLong untilDamage) {
        try (to;
                InputStream in = from.getInputStream()) {
            byte[] bytes = new byte[8192];
            for (int count; (count = in.read(bytes)) >= 0; to.getOutputStream().write(bytes, 0, count)) {
                long at = untilDamage.getAndAdd(-count);
                if (at >= 0 && at < count) {
                    bytes[(int) at] ^= 1;
                }
            }
        } catch (IOException e) {
            // Spark has stopped.
        }
    }

    @Test
    void coalescedPartitionsComeInBatches() throws IOException {
        try (SparkSession spark = SparkSession.builder().config(conf).getOrCreate()) {
            spark.conf().set("spark.sql.adaptive.advisoryPartitionSizeInBytes", "64m");
            Dataset<Row> query = spark.sql("SELECT /*+ REBALANCE(id) */ id FROM range(0, 5000, 1, 3)");
            var plan = (AdaptiveSparkPlanExec) query.queryExecution().executedPlan();
            var rows = plan.execute().toJavaRDD();
            var result = ((QueryStageExec) plan.executedPlan()).plan();
            var exchange = (ShuffleExchangeExec)
                    ((QueryStageExec) result.collectLeaves().head()).plan();
            moveToPort(exchange.shuffleId(), sparksPort());
            // A query's own action passes this on to its tasks.
            spark.sparkContext()
                    .setLocalProperty(SortShuffleManager.FETCH_SHUFFLE_BLOCKS_IN_BATCH_ENABLED_KEY(), "true");

            assertThat(rows.map(row -> row.getLong(0)).reduce(Long::sum)).isEqualTo(4999L * 5000 / 2);
            assertThat(exchange.metrics().apply("remoteBlocksFetched").value())
                    .as("3 maps of 24 partitions")
                    .isEqualTo(3L * rows.getNumPartitions())
                    .isLessThan(3 * 24);
        }
    }

    /** The transport is named, so that it is open and would dial the storage's made-up host if it could. */
    @Test
    void blocksInTheFallbackStorageGoStraightToSparksFetcher(@TempDir Path folder) {
        conf.set("spark.storage.decommission.fallbackStorage.path", folder + "/")
                .set("spark.chagres.transport", "tcp");
        try (JavaSparkContext spark = new JavaSparkContext(conf)) {
            JavaPairRDD<Integer, byte[]> shuffled = shuffled(spark);
            String expected = Jobs.anyOrder(shuffled);
            int shuffle = shuffleOf(shuffled);
            FallbackStorage storage = new FallbackStorage(SparkEnv.get().conf());
            for (MapStatus map : maps(shuffle)) {
                storage.copy(
                        new ShuffleBlockInfo(shuffle, map.mapId()),
                        SparkEnv.get().blockManager());
                tracker().updateMapOutput(shuffle, map.mapId(), FallbackStorage.FALLBACK_BLOCK_MANAGER_ID());
                LocalShuffleTest.manager().shuffleBlockResolver().removeDataByMap(shuffle, map.mapId());
            }

            assertThat(Jobs.anyOrder(shuffled)).isEqualTo(expected);
            assertThat(LocalShuffleTest.manager().transport())
                    .isEqualTo("Spark's fetcher (the blocks are in the fallback storage)");
            Map<String, Long> counters = LocalShuffleTest.manager().counters();
            assertThat(counters.get("sparkFetcherBytes")).isEqualTo(counters.get("writtenBytes"));
        }
    }
}
