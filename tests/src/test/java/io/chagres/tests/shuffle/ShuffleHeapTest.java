package io.chagres.tests.shuffle;

import static io.chagres.tests.support.Clusters.count;
import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.examples.cluster.Driver;
import io.chagres.examples.cluster.LocalCluster;
import io.chagres.examples.cluster.Workspace;
import io.chagres.testing.Project;
import io.chagres.tests.support.Clusters;
import io.chagres.tests.support.Jobs;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.spark.HashPartitioner;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.memory.MemoryConsumer;
import org.apache.spark.memory.MemoryMode;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import scala.Tuple2;

/** Jobs that stock Spark finishes in a heap of 1 GiB. They run in other JVMs, since a fault here exhausts the heap. */
@Tag("slow")
class ShuffleHeapTest {
    private static final int READERS = 2500;
    private static final int HOT_VALUES = 520_000;

    @Test
    void thousandsOfOpenReadersAndAGroupOfHalfTheHeapFit() throws Exception {
        Map<String, String> report;
        try (Workspace workspace = Workspace.open()) {
            report = new LocalCluster(workspace, Project.root())
                    .jvmFlags(List.of("-XX:+UseG1GC", "-XX:TieredStopAtLevel=1"))
                    .conf(Map.of("spark.master", "local[1]", "spark.testing.reservedMemory", "50000000"))
                    .submit(Duration.ofMinutes(6), Clusters.jar(), LocalDriver.class.getName(), List.of());
        }
        assertThat(report)
                .containsEntry("first rows", Integer.toString(READERS))
                .containsEntry("first sorted rows", Integer.toString(READERS))
                .containsEntry("bytes of the hot key", Long.toString(1000L * HOT_VALUES));
    }

    @Test
    void aReaderGivesBackTheChunksThatItFetchedAheadAndGoesOn() throws Exception {
        Map<String, String> report = Clusters.submit(SqueezedDriver.class, Map.of("spark.chagres.transport", "tcp"));
        assertThat(report.get("rows")).isEqualTo(report.get("expected"));
        assertThat(report).containsEntry("sparkFetcherBytes", "0").containsEntry("buffersInUse", "0");
        // What was dropped came twice.
        assertThat(count(report, "tcpBytes") + count(report, "fileBytes")).isGreaterThan(count(report, "writtenBytes"));
    }

    public static final class LocalDriver {
        private LocalDriver() {}

        private static String firstRows(JavaPairRDD<Integer, Integer> shuffled) {
            return Long.toString(shuffled.mapPartitions(
                            records -> List.of(records.next()._1()).iterator())
                    .coalesce(1)
                    .count());
        }

        public static void main(String[] arguments) throws IOException {
            Driver.run(() -> {
                try (JavaSparkContext spark =
                        new JavaSparkContext(Driver.withChagres().setAppName("heap"))) {
                    JavaPairRDD<Integer, Integer> pairs = Jobs.pairs(spark, 8 * READERS, (_, i) -> new Tuple2<>(i, i));
                    Map<String, String> results = new TreeMap<>();
                    results.put("first rows", firstRows(pairs.partitionBy(new HashPartitioner(READERS))));
                    results.put(
                            "first sorted rows",
                            firstRows(pairs.repartitionAndSortWithinPartitions(new HashPartitioner(READERS))));
                    long bytes = spark.parallelize(List.of(0, 1), 2)
                            .flatMapToPair(part -> Stream.generate(() -> new Tuple2<>("hot", new byte[1000]))
                                    .limit(HOT_VALUES / 2)
                                    .iterator())
                            .groupByKey(1)
                            .map(group -> StreamSupport.stream(group._2().spliterator(), false)
                                    .mapToLong(value -> value.length)
                                    .sum())
                            .first();
                    results.put("bytes of the hot key", Long.toString(bytes));
                    return results;
                }
            });
        }
    }

    public static final class SqueezedDriver {
        private SqueezedDriver() {}

        /** Has another consumer of the task ask for all memory now and then. */
        private static Tuple2<Integer, byte[]> squeezing(Tuple2<Integer, byte[]> record) {
            if (record._1() % 41 == 0) {
                MemoryConsumer rival = new MemoryConsumer(TaskContext.get().taskMemoryManager(), MemoryMode.ON_HEAP) {
                    @Override
                    public long spill(long size, MemoryConsumer trigger) {
                        return 0;
                    }
                };
                rival.freeMemory(rival.acquireMemory(1L << 40));
            }
            return record;
        }

        public static void main(String[] arguments) throws IOException {
            Driver.run(() -> {
                try (JavaSparkContext spark = Driver.start(Driver.withChagres().setAppName("squeezed"))) {
                    JavaPairRDD<Integer, byte[]> input =
                            Jobs.pairs(spark, 3200, (random, i) -> new Tuple2<>(i, Jobs.bytes(random, 10_000)));
                    String rows = Jobs.anyOrder(
                            input.partitionBy(new HashPartitioner(2)).mapToPair(SqueezedDriver::squeezing));
                    return Clusters.report(spark, Map.of("expected", Jobs.anyOrder(input), "rows", rows));
                }
            });
        }
    }
}
