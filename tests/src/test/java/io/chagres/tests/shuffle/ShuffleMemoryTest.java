package io.chagres.tests.shuffle;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.MemorySnapshot;
import io.chagres.memory.internal.Faults;
import io.chagres.shuffle.ChagresShuffleManager;
import io.chagres.tests.support.Clusters;
import io.chagres.tests.support.Jobs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import scala.Tuple2;

/** A sort whose pages are native, and whose writer and sorter both spill. One slot keeps the allocations in order. */
class ShuffleMemoryTest {
    private final SparkConf conf = Jobs.local()
            .setMaster("local[1]")
            .set("spark.shuffle.manager", ChagresShuffleManager.class.getName())
            .set("spark.unsafe.exceptionOnMemoryLeak", "true")
            .set("spark.memory.offHeap.enabled", "true")
            .set("spark.memory.offHeap.size", "64m")
            .set("spark.shuffle.spill.numElementsForceSpillThreshold", "400");

    private static JavaPairRDD<Long, String> input(JavaSparkContext spark) {
        return Jobs.pairs(spark, 1000, (random, i) -> new Tuple2<>(random.nextLong(), "v" + i))
                .coalesce(1);
    }

    private static String sort(JavaSparkContext spark) {
        return Jobs.anyOrder(input(spark).sortByKey(true, 1));
    }

    /** The first round also meets whatever the executor then keeps. */
    @Test
    void whicheverAllocationFailsNothingLeaksAndTheNextTaskWorks() throws IOException {
        int failures = 0;
        try (JavaSparkContext spark = new JavaSparkContext(conf)) {

            String expected = Jobs.anyOrder(input(spark));
            for (int round = 0; round < 2; round++) {
                AtomicInteger left = new AtomicInteger();
                for (int k = 1; left.get() <= 0; k++) {
                    left.set(k);
                    String result;
                    try (Faults faults = Faults.inject(() -> left.decrementAndGet() == 0)) {
                        result = sort(spark);
                    } catch (Exception e) {
                        assertThat(e).as("allocation %d", k).hasMessageContaining("allocate: cannot take");
                        assertNothingIsHeld();
                        failures++;
                        result = sort(spark);
                    }
                    assertThat(result).as("allocation %d", k).isEqualTo(expected);
                    assertNothingIsHeld();
                }
            }
        }
        assertThat(failures).isGreaterThan(10);
        assertThat(MemorySnapshot.take().budgets())
                .noneMatch(budget -> budget.path().matches(".*(shuffle|spark).*") && budget.live() > 0);
    }

    private static void assertNothingIsHeld() throws IOException {
        assertThat(LocalShuffleTest.manager().counters())
                .containsAllEntriesOf(Map.of("buffersInUse", 0L, "offHeapPageBytes", 0L));
        assertThat(Clusters.openShuffleFiles()).isZero();
    }

    @Test
    void spillsReachFlightRecorder(@TempDir Path folder) throws IOException {
        Path file = folder.resolve("spills.jfr");
        try (JavaSparkContext spark = new JavaSparkContext(conf);
                Recording recording = new Recording()) {
            recording.start();
            sort(spark);
            recording.dump(file);
            assertThat(RecordingFile.readAllEvents(file).stream()
                            .filter(event -> event.getEventType().getName().equals("io.chagres.Spill"))
                            .filter(event -> event.getString("subject").contains("stage"))
                            .mapToLong(event -> event.getLong("bytes"))
                            .sum())
                    .isPositive()
                    .isEqualTo(LocalShuffleTest.manager().counters().get("spilledBytes"));
        }
    }
}
