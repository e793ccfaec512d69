package io.chagres.tests.shuffle;

import static io.chagres.tests.support.Clusters.count;
import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.examples.cluster.Driver;
import io.chagres.examples.cluster.LocalCluster;
import io.chagres.examples.cluster.Workspace;
import io.chagres.examples.terasort.Gensort;
import io.chagres.examples.terasort.Summary;
import io.chagres.examples.terasort.TeraSort;
import io.chagres.testing.Project;
import io.chagres.tests.support.Clusters;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import scala.Tuple2;

/** Shuffles that are large for their executors: two heaps of 512 MiB, touched in full from the start. */
@Tag("long")
class ShuffleSizeTest {
    private static final long CAP_KIB = 64 << 10;

    private static Map<String, String> stock;

    private static Map<String, String> submit(String... arguments) throws Exception {
        try (Workspace workspace = Workspace.open()) {
            Map<String, String> report = new LocalCluster(workspace, Project.root())
                    .executorMib(512)
                    .conf(Map.of(
                            "spark.executor.extraJavaOptions",
                            "-Xms512m -XX:+AlwaysPreTouch",
                            "spark.chagres.transport",
                            "tcp",
                            "spark.shuffle.compress",
                            "false",
                            "spark.locality.wait",
                            "0"))
                    .submit(Duration.ofMinutes(20), Clusters.jar(), SizeDriver.class.getName(), List.of(arguments));
            System.out.println(List.of(arguments) + ": " + report);
            return report;
        }
    }

    /** What stock Spark needs for a far smaller shuffle, plus our stated cap, must do. */
    private static void assertFitsStockSparksContainer(Map<String, String> report) throws Exception {
        if (stock == null) {
            stock = submit("stock sort", "5000000");
        }
        assertThat(count(report, "peakResidentKib")).isLessThan(count(stock, "peakResidentKib") + CAP_KIB);
        assertThat(report).containsEntry("buffersInUse", "0").containsEntry("sparkFetcherBytes", "0");
    }

    @Test
    void aSortOfTenTimesTheExecutorsMemory() throws Exception {
        Map<String, String> report = submit("sort", "108000000");
        assertThat(count(report, "writtenBytes")).isGreaterThan(10L << 30);
        assertThat(count(report, "writerSpills")).isPositive();
        assertThat(count(report, "sorterSpills")).isPositive();
        assertFitsStockSparksContainer(report);
    }

    @Test
    void oneBlockOfMoreThanFourGibibytes() throws Exception {
        // The records' own 100 bytes pass 4 GiB, however little the format adds to them.
        Map<String, String> report = submit("one block", "43000000");
        assertThat(count(report, "tcpBytes"))
                .isEqualTo(count(report, "fileBytes"))
                .isGreaterThan(4L << 30);
        assertFitsStockSparksContainer(report);
    }

    @Test
    void aHundredThousandMapOutputsOpenFewFiles() throws Exception {
        assertThat(count(submit("many maps", "100000"), "mostDescriptors")).isLessThan(1000);
    }

    public static final class SizeDriver {
        private SizeDriver() {}

        public static void main(String[] arguments) throws IOException {
            Driver.run(() -> {
                boolean stock = arguments[0].startsWith("stock");
                SparkConf conf = TeraSort.configure(stock ? new SparkConf() : Driver.withChagres());
                try (JavaSparkContext spark = Driver.start(conf)) {
                    Map<String, String> results = new HashMap<>();
                    int count = Integer.parseInt(arguments[1]);
                    switch (arguments[0]) {
                        case "one block" -> readOneBlockOnBothExecutors(spark, count);
                        case "many maps" -> results.put("mostDescriptors", readManyMaps(spark, count));
                        default -> {
                            JavaPairRDD<byte[], byte[]> input = Gensort.generate(spark, count, 16);
                            TeraSort.summarize(TeraSort.sort(input)).checkIsSorted(TeraSort.summarize(input));
                        }
                    }
                    Long resident = Collections.max(Driver.onEachExecutor(spark, SizeDriver::peakResidentKib)
                            .values());
                    results.put("peakResidentKib", resident.toString());
                    return stock ? results : Clusters.report(spark, results);
                }
            });
        }

        private static void readOneBlockOnBothExecutors(JavaSparkContext spark, int records) {
            // Equal keys are in order, so that the summary's check applies.
            JavaPairRDD<byte[], byte[]> input = Gensort.generate(spark, records, 1)
                    .mapToPair(record -> new Tuple2<>(new byte[Gensort.KEY], record._2()));
            JavaPairRDD<byte[], byte[]> shuffled = input.partitionBy(new HashPartitioner(1));
            Summary expected = TeraSort.summarize(input);
            TeraSort.summarize(shuffled.union(shuffled.mapToPair(record -> record)))
                    .checkIsSorted(Summary.join(List.of(expected, expected)));
        }

        private static String readManyMaps(JavaSparkContext spark, int maps) {
            List<long[]> reducers = spark.parallelize(
                            IntStream.range(0, maps).boxed().toList(), maps)
                    .mapToPair(i -> new Tuple2<>(i, i))
                    .partitionBy(new HashPartitioner(2))
                    .mapPartitions(records -> {
                        long[] sumAndDescriptors = new long[2];
                        for (int i = 0; records.hasNext(); i++) {
                            sumAndDescriptors[0] += records.next()._2();
                            if (i % 1000 == 0) {
                                sumAndDescriptors[1] =
                                        Math.max(sumAndDescriptors[1], new File("/proc/self/fd").list().length);
                            }
                        }
                        return List.of(sumAndDescriptors).iterator();
                    })
                    .collect();
            if (reducers.get(0)[0] + reducers.get(1)[0] != (long) maps * (maps - 1) / 2) {
                throw new AssertionError("the records do not add up");
            }
            return Long.toString(Math.max(reducers.get(0)[1], reducers.get(1)[1]));
        }

        private static long peakResidentKib() throws IOException {
            String status = Files.readString(Path.of("/proc/self/status"));
            return Long.parseLong(status.replaceAll("(?s).*VmHWM:\\s*(\\d+).*", "$1"));
        }
    }
}
