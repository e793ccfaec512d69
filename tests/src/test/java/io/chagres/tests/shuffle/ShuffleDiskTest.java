package io.chagres.tests.shuffle;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.shuffle.ChagresShuffleManager;
import io.chagres.tests.support.Jobs;
import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.Function2;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.SparkSession;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import scala.Tuple2;

/** What a shuffle leaves on disk: no more than stock Spark's, and no plain text where Spark would encrypt. */
@Tag("slow")
class ShuffleDiskTest {
    private static final int RECORDS = 40_000;
    private static final String SECRET = "a patient's name";
    private static final List<String> AGENTS = List.of("Mozilla/5.0 (X11; Linux x86_64)", "curl/8.5.0", "okhttp/4.12");
    private static final String CLICKS = """
            SELECT /*+ REBALANCE(uid) */ id, pmod(xxhash64(id), 200000) uid, string(null) coupon,
              concat('https://shop.example.com/catalog/item/', pmod(hash(id), 5000)) url FROM range(0, 150000, 1, 4)""";

    /** Of the files that a task saw: whether each had a name, and whether it held the secret. */
    private static final Set<List<Boolean>> SEEN = ConcurrentHashMap.newKeySet();

    private final SparkConf conf = Jobs.local().set("spark.shuffle.manager", ChagresShuffleManager.class.getName());

    static final class Visit implements Serializable {
        private static final long serialVersionUID = 1L;
        final long time;
        final String agent;

        Visit(long time, String agent) {
            this.time = time;
            this.agent = agent;
        }
    }

    private static <K, V> LongSupplier moved(
            JavaSparkContext spark, int partitions, Function2<SplittableRandom, Integer, Tuple2<K, V>> make) {
        return () -> Jobs.pairs(spark, RECORDS, make)
                .partitionBy(new HashPartitioner(partitions))
                .count();
    }

    private static Map<String, LongSupplier> jobs(JavaSparkContext spark) {
        Map<String, LongSupplier> jobs = new LinkedHashMap<>();
        jobs.put("small longs", moved(spark, 4, (r, _) -> new Tuple2<>(r.nextLong(1_000_000), 1L)));
        jobs.put("counting ints", moved(spark, 4, (_, i) -> new Tuple2<>(i, i / 100)));
        jobs.put("few keys", moved(spark, 4, (r, _) -> new Tuple2<>(r.nextInt(50), (double) r.nextInt(100))));
        jobs.put(
                "texts",
                moved(
                        spark,
                        4,
                        (r, _) -> new Tuple2<>(
                                new UUID(r.nextLong(), r.nextLong()).toString(),
                                AGENTS.get(r.nextInt(3)) + " é " + r.nextInt(999))));
        jobs.put(
                "tuples",
                moved(
                        spark,
                        4,
                        (r, i) -> new Tuple2<>(
                                new Tuple2<>(r.nextInt(99), "day " + i % 30), new Tuple2<>(r.nextLong(9999), 1))));
        jobs.put(
                "arrays",
                moved(
                        spark,
                        4,
                        (r, i) -> new Tuple2<>(i, r.ints(r.nextInt(9), 0, 500).toArray())));
        jobs.put("small blocks", moved(spark, 150, (r, i) -> new Tuple2<>(i, "v" + r.nextInt(99))));
        jobs.put(
                "word counts",
                () -> Jobs.pairs(spark, RECORDS, (r, _) -> new Tuple2<>("word" + r.nextInt(r.nextInt(1, 90_000)), 1L))
                        .reduceByKey(Long::sum, 4)
                        .count());
        jobs.put(
                "sums of dense keys",
                () -> Jobs.pairs(
                                spark,
                                RECORDS,
                                (r, i) -> new Tuple2<>(
                                        i % 2 == 0 ? "user-" + r.nextInt(20_000) : (Object) r.nextLong(20_000), 1L))
                        .reduceByKey(Long::sum, 2)
                        .count());
        jobs.put(
                "sorted objects",
                () -> Jobs.pairs(
                                spark,
                                RECORDS,
                                (r, i) -> new Tuple2<>(r.nextInt(99_999), new Visit(i, AGENTS.get(r.nextInt(3)))))
                        .repartitionAndSortWithinPartitions(new HashPartitioner(4))
                        .count());
        return jobs;
    }

    @ParameterizedTest
    @CsvSource({"Kryo, lz4", "Java, lz4", "Kryo, zstd", "Kryo, none"})
    void bytesAndPartitionsAreStockSparks(String serializer, String codec) throws IOException, TimeoutException {
        conf.set("spark.serializer", "org.apache.spark.serializer." + serializer + "Serializer")
                .set("spark.sql.adaptive.advisoryPartitionSizeInBytes", "512k")
                .set(
                        codec.equals("none") ? "spark.shuffle.compress" : "spark.io.compression.codec",
                        codec.equals("none") ? "false" : codec);
        try (SparkSession session = SparkSession.builder().config(conf).getOrCreate()) {
            JavaSparkContext spark = JavaSparkContext.fromSparkContext(session.sparkContext());
            AtomicLong written = new AtomicLong();
            spark.sc().addSparkListener(new SparkListener() {
                @Override
                public void onTaskEnd(SparkListenerTaskEnd task) {
                    written.addAndGet(task.taskMetrics().shuffleWriteMetrics().bytesWritten());
                }
            });
            Map<String, LongSupplier> jobs = jobs(spark);
            jobs.put("rows", () -> session.sql(CLICKS).rdd().getNumPartitions());
            SoftAssertions softly = new SoftAssertions();
            for (Map.Entry<String, LongSupplier> job : jobs.entrySet()) {
                double[] results = new double[2];
                double[] bytes = new double[2];
                for (int ours = 0; ours < 2; ours++) {
                    spark.setLocalProperty("spark.chagres.enabled", Boolean.toString(ours == 1));
                    results[ours] = (double) job.getValue().getAsLong();
                    spark.sc().listenerBus().waitUntilEmpty();
                    bytes[ours] = (double) written.getAndSet(0);
                }
                boolean isSql = job.getKey().equals("rows");
                softly.assertThat(bytes[1] / bytes[0]).as(job.getKey()).isBetween(isSql ? 0.9 : 0.01, 1.1);
                softly.assertThat(results[1] / results[0])
                        .as(job.getKey())
                        .isBetween(isSql ? 0.75 : 1, isSql ? 1.25 : 1);
            }
            softly.assertAll();
            assertThat(LocalShuffleTest.manager().counters().get("writtenBytes"))
                    .isPositive();
        }
    }

    /** The run with no encryption shows that the search would find the text, in map output and in spills. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void noPlainTextIsOnDiskIfSparkIsToldToEncrypt(boolean encrypt, @TempDir Path folder) {
        conf.setMaster("local[1]")
                .set("spark.local.dir", folder.toString())
                .set("spark.io.encryption.enabled", Boolean.toString(encrypt))
                .set("spark.shuffle.compress", "false")
                .set("spark.shuffle.spill.compress", "false")
                .set("spark.shuffle.spill.numElementsForceSpillThreshold", "3000");
        SEEN.clear();
        String root = folder.toString();
        try (JavaSparkContext spark = new JavaSparkContext(conf)) {
            JavaPairRDD<String, String> input = searched(
                    Jobs.pairs(spark, RECORDS, (r, _) -> new Tuple2<>(SECRET + r.nextInt(30_000), SECRET)), root);
            String expected = Jobs.anyOrder(input);
            assertThat(Jobs.anyOrder(searched(input.sortByKey(true, 2), root))).isEqualTo(expected);
            assertThat(searched(input.reduceByKey((one, _) -> one, 2), root).count())
                    .isEqualTo(searched(input.groupByKey(2), root).count());
            for (String spills : List.of("writerSpills", "sorterSpills", "combinerSpills")) {
                assertThat(LocalShuffleTest.manager().counters().get(spills))
                        .as(spills)
                        .isPositive();
            }
        }
        assertThat(SEEN).containsExactlyInAnyOrder(List.of(true, !encrypt), List.of(false, !encrypt));
    }

    /** Searches the files while a task is amid its records, which is when its spills exist. */
    private static <K, V> JavaPairRDD<K, V> searched(JavaPairRDD<K, V> records, String root) {
        int[] passed = {0};
        return records.mapToPair(record -> {
            if (++passed[0] == 9000) {
                search(Path.of(root));
            }
            return record;
        });
    }

    private static void search(Path root) throws IOException {
        List<Path> files = new ArrayList<>();
        try (Stream<Path> named = Files.walk(root)) {
            named.filter(file -> file.toString().endsWith(".data")).forEach(files::add);
        }
        for (File descriptor : new File("/proc/self/fd").listFiles()) {
            files.add(descriptor.toPath());
        }
        for (Path file : files) {
            try {
                boolean named = file.startsWith(root);
                String target = named ? "" : Files.readSymbolicLink(file).toString();
                if ((named || (target.startsWith(root.toString()) && target.endsWith("(deleted)")))
                        && Files.size(file) > 0) {
                    SEEN.add(List.of(named, Files.readString(file, ISO_8859_1).contains(SECRET)));
                }
            } catch (NoSuchFileException e) {
                // Closed or cleaned since it was listed.
            }
        }
    }
}
