package io.chagres.tests.shuffle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.Serializer;
import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import io.chagres.shuffle.ChagresShuffleManager;
import io.chagres.shuffle.internal.entry.NativeSupport;
import io.chagres.tests.support.Clusters;
import io.chagres.tests.support.Jobs;
import io.chagres.tests.support.SeededJobs;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.spark.HashPartitioner;
import org.apache.spark.Partitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.serializer.KryoRegistrator;
import org.apache.spark.serializer.KryoSerializer;
import org.junit.jupiter.api.Tag;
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
    void givesThemWithKryoZstdEncryptionOffHeapPagesAndSpills() {
        conf.set("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
                .set("spark.io.compression.codec", "zstd")
                .set("spark.io.encryption.enabled", "true")
                .set("spark.memory.offHeap.enabled", "true")
                .set("spark.memory.offHeap.size", "128m")
                .set("spark.shuffle.spill.numElementsForceSpillThreshold", "2000");
        Map<String, Long> counters = runJobs();
        assertThat(counters.get("writerSpills")).isGreaterThan(20);
        assertThat(counters.get("sorterSpills")).isGreaterThan(20);
        assertThat(counters.get("combinerSpills")).isGreaterThan(20);
    }

    @Test
    @Tag("slow")
    void givesThemForSeededJobsAndOddShapes() {
        Map<String, String> expected = SeededJobs.stock();
        assertThat(expected.values()).doesNotHaveDuplicates();
        try (JavaSparkContext spark = new JavaSparkContext(conf)) {
            assertThat(SeededJobs.runAll(spark)).isEqualTo(expected);
        }
    }

    /** Keys of mixed types, and last a value that needs the serializer. Each group must keep its order of arrival. */
    @Test
    @Tag("slow")
    void aLargeGroupByKeyIsSortedAndGivesTheGroupsOfATable() {
        List<Object> odd =
                Arrays.asList(null, 1, 1L, "1", 0.0, -0.0, Double.NaN, Double.longBitsToDouble(-1), true, 'c');
        conf.set("spark.shuffle.spill.numElementsForceSpillThreshold", "9000");
        try (JavaSparkContext spark = new JavaSparkContext(conf)) {
            for (String kind : List.of("longs", "mixed", "serialized")) {
                JavaPairRDD<Object, Object> input = Jobs.pairs(
                        spark,
                        60_000,
                        (random, i) -> new Tuple2<>(
                                kind.equals("mixed") && i % 7 == 0
                                        ? odd.get(random.nextInt(odd.size()))
                                        : random.nextLong(-500, 500),
                                kind.equals("serialized") && i > 50_000 ? List.of(i) : i));
                Map<Object, List<Object>> expected = new HashMap<>();
                input.collect()
                        .forEach(record -> expected.computeIfAbsent(record._1(), _ -> new ArrayList<>())
                                .add(record._2()));
                long spills = manager().counters().get("sorterSpills");
                List<Tuple2<Object, Iterable<Object>>> groups =
                        input.groupByKey(2).collect();
                assertThat(groups).hasSize(expected.size());
                for (Tuple2<Object, Iterable<Object>> group : groups) {
                    List<Object> values = StreamSupport.stream(group._2().spliterator(), false)
                            .toList();
                    if (kind.equals("serialized")) { // Spark's table keeps no order once it spills.
                        assertThat(values).containsExactlyInAnyOrderElementsOf(expected.get(group._1()));
                    } else {
                        assertThat(values).isEqualTo(expected.get(group._1()));
                    }
                }
                assertThat(manager().counters().get("sorterSpills")).as(kind).isGreaterThan(spills);
            }
        }
    }

    /** Java's serializer keeps its sum, and Kryo does not. */
    private static final class Total implements Serializable {
        private static final long serialVersionUID = 1L;

        private transient long sum;

        Total add(long value) {
            sum += value;
            return this;
        }

        private void writeObject(ObjectOutputStream out) throws IOException {
            out.writeLong(sum);
        }

        private void readObject(ObjectInputStream in) throws IOException {
            sum = in.readLong();
        }
    }

    @Test
    void whatOnlyReducersCombineIsSpilledByTheApplicationsSerializer() {
        conf.set("spark.shuffle.spill.numElementsForceSpillThreshold", "9000");
        try (JavaSparkContext spark = new JavaSparkContext(conf)) {
            long sum = Jobs.pairs(spark, 60_000, (random, _) -> new Tuple2<>(random.nextLong(20_000), 1L))
                    .combineByKey(
                            value -> new Total().add(value),
                            Total::add,
                            (one, other) -> one.add(other.sum),
                            new HashPartitioner(1),
                            false,
                            new KryoSerializer(conf))
                    .map(total -> total._2().sum)
                    .reduce(Long::sum);
            assertThat(sum).isEqualTo(60_000);
            assertThat(manager().counters().get("combinerSpills")).isPositive();
        }
    }

    @Test
    void smallBlocksAreRightWhetherOrNotTheyWereReadAhead() {
        try (JavaSparkContext spark = new JavaSparkContext(conf)) {
            // Over more partitions than one stretch of an index, with blocks from empty to larger than a read-ahead.
            JavaPairRDD<Integer, byte[]> input = Jobs.pairs(
                    spark,
                    2000,
                    (random, i) -> new Tuple2<>(
                            random.nextInt(150), Jobs.bytes(random, i % 200 == 0 ? 30_000 : random.nextInt(500))));
            JavaPairRDD<Integer, byte[]> shuffled = input.partitionBy(new HashPartitioner(160));
            assertThat(Jobs.anyOrder(shuffled)).isEqualTo(Jobs.anyOrder(input));
            assertThat(Jobs.anyOrder(shuffled.coalesce(3))).isEqualTo(Jobs.anyOrder(input));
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
    void leavesPushBasedShufflesToSpark() {
        try (JavaSparkContext spark = new JavaSparkContext(conf.set("spark.shuffle.push.enabled", "true"))) {
            assertThat(shuffled(spark).count()).isEqualTo(100);
            assertThat(manager().transport()).isEqualTo("Spark's own, because spark.shuffle.push.enabled is set");
        }
    }

    /** It stands for one that masks or normalises what it writes. */
    public static final class Shouting extends Serializer<String> implements KryoRegistrator {
        @Override
        public void registerClasses(Kryo kryo) {
            kryo.register(String.class, this);
        }

        @Override
        public void write(Kryo kryo, Output output, String text) {
            output.writeString(text.toUpperCase(Locale.ROOT));
        }

        @Override
        public String read(Kryo kryo, Input input, Class<String> type) {
            return input.readString();
        }
    }

    @Test
    void aKryoSerializerThatTheUserRegisteredRuns() {
        conf.set("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
                .set("spark.kryo.registrator", Shouting.class.getName());
        try (JavaSparkContext spark = new JavaSparkContext(conf)) {
            JavaPairRDD<Integer, String> input = Jobs.pairs(spark, 100, (_, i) -> new Tuple2<>(i % 50, "v"));
            Partitioner three = new HashPartitioner(3);
            for (JavaRDD<String> texts : List.of(
                    input.partitionBy(three).values(),
                    input.sortByKey().values(),
                    input.reduceByKey((one, _) -> one).values(),
                    input.mapToPair(Tuple2::swap).partitionBy(three).keys(),
                    input.mapValues(text -> new Tuple2<>(1, text))
                            .partitionBy(three)
                            .values()
                            .map(Tuple2::_2))) {
                // Not collected as strings, which would pass them through Kryo once more.
                assertThat(texts.map(text -> text.charAt(0)).collect()).containsOnly('V');
            }
            assertThat(manager().counters()).containsEntry("radixSortedRecords", 100L);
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
                // The block starts with a version and the port.
                int port = manager()
                        .shuffleBlockResolver()
                        .getBlockData(NativeSupport.ADDRESS_BLOCK, Option.empty())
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
