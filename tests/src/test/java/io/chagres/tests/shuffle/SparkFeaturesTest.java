package io.chagres.tests.shuffle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.shuffle.ChagresShuffleManager;
import io.chagres.tests.support.Jobs;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.spark.HashPartitioner;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaFutureAction;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.junit.jupiter.api.Test;
import scala.Function1;
import scala.Tuple2;
import scala.collection.Iterator;
import scala.reflect.ClassTag;

/** What else in Spark leans on the shuffle manager. */
class SparkFeaturesTest {
    private static final Semaphore UNDER_WAY = new Semaphore(0);

    private final SparkConf conf = Jobs.local().set("spark.shuffle.manager", ChagresShuffleManager.class.getName());

    @Test
    void adaptiveExecutionCoalescesSplitsAndReadsLocally() throws IOException {
        try (SparkSession spark = SparkSession.builder().config(conf).getOrCreate()) {
            String join = """
                    SELECT a.id, b.id FROM (SELECT id, IF(id % 2 = 0, 0, id) k FROM range(0, 9000, 1, 4)) a
                    JOIN (SELECT id FROM range(0, 9000, 1, 4) WHERE id % 3 = 0) b ON a.k = b.id""";
            assertThat(finalPlan(spark.sql(join), 6000)).contains("coalesced and skewed");
            spark.conf().set("spark.sql.adaptive.autoBroadcastJoinThreshold", "60k");
            assertThat(finalPlan(spark.sql(join), 6000)).contains("BroadcastHashJoin", "AQEShuffleRead local");
        }
    }

    private static String finalPlan(Dataset<Row> query, int rows) {
        assertThat(query.collectAsList()).hasSize(rows).doesNotHaveDuplicates();
        return query.queryExecution().executedPlan().toString();
    }

    /** Spark compares row checksums between attempts to detect a stage that is not repeatable. */
    @Test
    void rowChecksumsAndMetricsAreStockSparks() throws IOException {
        List<Long> stock = checksumsAndMetrics(Jobs.local());
        assertThat(stock).doesNotContain(0L);
        assertThat(checksumsAndMetrics(conf)).isEqualTo(stock);
    }

    private static List<Long> checksumsAndMetrics(SparkConf conf) throws IOException {
        conf.set("spark.sql.adaptive.enabled", "false")
                .set("spark.sql.shuffle.orderIndependentChecksum.enabled", "true");
        try (SparkSession spark = SparkSession.builder().config(conf).getOrCreate()) {
            Dataset<Row> query = spark.sql("SELECT id, string(id) s FROM range(0, 5000, 1, 3) DISTRIBUTE BY id");
            query.collectAsList();
            ShuffleExchangeExec exchange =
                    (ShuffleExchangeExec) query.queryExecution().executedPlan();
            MapOutputTrackerMaster tracker =
                    (MapOutputTrackerMaster) spark.sparkContext().env().mapOutputTracker();
            MapStatus[] maps =
                    tracker.shuffleStatuses().apply(exchange.shuffleId()).mapStatuses();
            List<Long> values = new ArrayList<>(
                    Arrays.stream(maps).map(MapStatus::checksumValue).toList());
            for (String metric : List.of("dataSize", "shuffleRecordsWritten", "recordsRead", "localBlocksFetched")) {
                values.add(exchange.metrics().apply(metric).value());
            }
            assertThat(exchange.metrics().apply("localBytesRead").value())
                    .isEqualTo(exchange.metrics().apply("shuffleBytesWritten").value());
            return values;
        }
    }

    @Test
    void aBarrierStageReadsAndWritesShuffles() {
        try (JavaSparkContext spark = new JavaSparkContext(conf)) {
            JavaPairRDD<Integer, Long> input =
                    Jobs.pairs(spark, 999, (random, i) -> new Tuple2<>(i, random.nextLong()));
            ClassTag<Tuple2<Integer, Long>> tag = ClassTag.apply(Tuple2.class);
            var same = (Function1<Iterator<Tuple2<Integer, Long>>, Iterator<Tuple2<Integer, Long>>> & Serializable)
                    rows -> rows;
            var barrier =
                    input.partitionBy(new HashPartitioner(2)).rdd().barrier().mapPartitions(same, false, tag);
            assertThat(Jobs.anyOrder(
                            JavaPairRDD.fromJavaRDD(barrier.toJavaRDD()).partitionBy(new HashPartitioner(3))))
                    .isEqualTo(Jobs.anyOrder(input));
        }
    }

    @Test
    void aCancelledTaskHoldsNothing() throws InterruptedException {
        conf.set("spark.memory.offHeap.enabled", "true").set("spark.memory.offHeap.size", "64m");
        try (JavaSparkContext spark = new JavaSparkContext(conf)) {
            // This task is amid reading a sorted shuffle and writing the next, for a quarter of an hour.
            JavaPairRDD<Integer, Long> endless = Jobs.pairs(
                            spark, 50_000, (random, i) -> new Tuple2<>(i, random.nextLong()))
                    .sortByKey(true, 1)
                    .mapToPair(record -> {
                        if (record._1() == 5000) {
                            UNDER_WAY.release();
                        }
                        if (record._1() >= 5000) {
                            Thread.sleep(20);
                        }
                        return record;
                    })
                    .partitionBy(new HashPartitioner(2));
            for (boolean interrupt : new boolean[] {false, true}) {
                spark.setJobGroup("endless", "", interrupt);
                JavaFutureAction<Long> job = endless.countAsync();
                assertThat(UNDER_WAY.tryAcquire(2, TimeUnit.MINUTES)).isTrue();
                assertThat(LocalShuffleTest.manager().counters().get("offHeapPageBytes"))
                        .isPositive();
                spark.cancelJobGroup("endless");
                assertThatThrownBy(job::get).hasStackTraceContaining("cancelled");
                for (int wait = 0;
                        wait < 1200 && LocalShuffleTest.manager().counters().get("offHeapPageBytes") > 0;
                        wait++) {
                    Thread.sleep(50);
                }
                assertThat(LocalShuffleTest.manager().counters())
                        .containsEntry("offHeapPageBytes", 0L)
                        .containsEntry("buffersInUse", 0L);
            }
        }
    }
}
