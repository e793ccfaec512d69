package io.chagres.tests.shuffle;

import static io.chagres.tests.support.Clusters.count;
import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.examples.cluster.Driver;
import io.chagres.tests.support.Clusters;
import io.chagres.tests.support.Jobs;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.spark.HashPartitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.SparkException;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.util.ThreadUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import scala.Tuple2;
import scala.concurrent.duration.Duration;
import scala.jdk.javaapi.CollectionConverters;

/** Damage between a shuffle's write and its read. The job must still give the right rows. */
@Tag("slow")
class ShuffleFaultsTest {
    private static final List<String> FAULTS = List.of("flipped bit", "cut off", "deleted", "zeroed index");

    @ParameterizedTest
    @ValueSource(strings = {"auto", "tcp"})
    void theRightMapsAreRerunAndABrokenConnectionIsResumed(String transport) throws Exception {
        Map<String, String> report = Clusters.submit(FaultsDriver.class, Map.of("spark.chagres.transport", transport));
        for (String fault : FAULTS) {
            assertThat(report.get(fault)).as(fault).isEqualTo(report.get("expected"));
            assertThat(count(report, fault + " rewrote")).as(fault).isPositive();
        }
        assertThat(report.get("broken connection")).isEqualTo(report.get("expected"));
        assertThat(report)
                .containsEntry("broken connection rewrote", "0")
                .containsEntry("buffersInUse", "0")
                .containsEntry("open files", "[0, 0]");
        assertThat(count(report, "sparkFetcherBytes") > 0).isEqualTo(transport.equals("tcp"));
        assertThat(count(report, "tcpBytes") > 0).isEqualTo(transport.equals("tcp"));
    }

    public static final class FaultsDriver {
        private FaultsDriver() {}

        public static void main(String[] arguments) throws IOException {
            Driver.run(() -> {
                try (JavaSparkContext spark = Driver.start(Driver.withChagres().setAppName("faults"))) {
                    return Clusters.report(spark, run(spark));
                }
            });
        }

        private static Map<String, String> run(JavaSparkContext spark) throws SparkException {
            // Blocks of 4 MB: more than a reader fetches ahead.
            JavaPairRDD<Integer, byte[]> input =
                    Jobs.pairs(spark, 3200, (random, i) -> new Tuple2<>(i, Jobs.bytes(random, 10_000)));
            Map<String, String> results = new TreeMap<>(Map.of("expected", Jobs.anyOrder(input)));
            List<String> faults = new ArrayList<>(FAULTS);
            faults.add("broken connection");
            for (String fault : faults) {
                JavaPairRDD<Integer, byte[]> shuffled = input.partitionBy(new HashPartitioner(2));
                var shuffle = (ShuffleDependency<?, ?, ?>)
                        shuffled.rdd().dependencies().head();
                // The maps alone: a reader would keep the indexes in memory, and never see a damaged one.
                ThreadUtils.awaitReady(spark.sc().submitMapStage(shuffle), Duration.apply("2 minutes"));
                long written = Driver.counters(spark).get("writtenBytes");
                int shuffleId = shuffle.shuffleId();
                if (FAULTS.contains(fault)) {
                    Driver.onEachExecutor(spark, () -> damage(shuffleId, fault));
                } else {
                    shuffled = shuffled.mapValues(FaultsDriver::closeEndpointSoon);
                }
                results.put(fault, Jobs.anyOrder(shuffled));
                results.put(
                        fault + " rewrote", Long.toString(Driver.counters(spark).get("writtenBytes") - written));
            }
            return results;
        }

        private static boolean damage(int shuffleId, String fault) throws IOException {
            String suffix = fault.equals("zeroed index") ? ".index" : ".data";
            File victim =
                    CollectionConverters.asJava(SparkEnv.get()
                                    .blockManager()
                                    .diskBlockManager()
                                    .getAllFiles())
                            .stream()
                            .filter(file -> file.getName().startsWith("shuffle_" + shuffleId + "_")
                                    && file.getName().endsWith(suffix))
                            .findFirst()
                            .orElse(null);
            if (victim == null) {
                return false;
            }
            try (RandomAccessFile file = new RandomAccessFile(victim, "rw")) {
                switch (fault) {
                    case "cut off" -> file.setLength(8 + 32_768); // Exactly between two frames.
                    case "deleted" -> Files.delete(victim.toPath());
                    case "zeroed index" -> file.write(new byte[(int) file.length()]);
                    default -> {
                        file.seek(file.length() - 1000);
                        int value = file.read();
                        file.seek(file.length() - 1000);
                        file.write(value ^ 1);
                    }
                }
            }
            return true;
        }

        private static int recordsSeen;

        /** By the tenth record a reader of its own files has the first chunks of its peer's first block waiting. */
        @SuppressWarnings("deprecation")
        private static byte[] closeEndpointSoon(byte[] value) throws Exception {
            if (++recordsSeen == 10) {
                Thread.sleep(500);
                ((AutoCloseable) field(field(SparkEnv.get().shuffleManager(), "engine"), "peers")).close();
            }
            return value;
        }

        private static Object field(Object owner, String name) throws ReflectiveOperationException {
            Field field = owner.getClass().getDeclaredField(name);
            field.setAccessible(true);
            return field.get(owner);
        }
    }
}
