package io.chagres.tests.shuffle;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.shuffle.ChagresShuffleManager;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import scala.Tuple2;

/** Tensors as a shuffle's values come back as the serializer would have brought them. */
class TensorShuffleTest {
    private static final String DIRECT = "direct, with tensors from their own memory";

    @ParameterizedTest
    @CsvSource({"JavaSerializer, lz4, false", "KryoSerializer, zstd, false", "KryoSerializer, lz4, true"})
    void tensorsOfEveryTypeShapeAndSizeArrive(String serializer, String codec, boolean offHeap) {
        SparkConf conf = new SparkConf()
                .setMaster("local[2]")
                .setAppName("tensors")
                .set("spark.ui.enabled", "false")
                .set("spark.shuffle.manager", ChagresShuffleManager.class.getName())
                .set("spark.serializer", "org.apache.spark.serializer." + serializer)
                .set("spark.io.compression.codec", codec)
                .set("spark.memory.offHeap.enabled", "" + offHeap)
                .set("spark.memory.offHeap.size", "64m")
                .set("spark.shuffle.spill.numElementsForceSpillThreshold", "50");
        try (JavaSparkContext spark = new JavaSparkContext(conf)) {
            JavaPairRDD<String, Object> tensors = spark.parallelize(
                            IntStream.range(0, 30).boxed().toList(), 2)
                    .mapToPair(i -> new Tuple2<>("key " + i, tensor(i)));
            assertArrives(tensors, tensors.partitionBy(new HashPartitioner(3)));
            assertThat(LocalShuffleTest.manager().report()).contains(DIRECT).doesNotContain("through " + serializer);

            assertArrives(tensors, tensors.reduceByKey((first, _) -> first, 3));
            assertArrives(
                    tensors,
                    tensors.groupByKey(3).mapValues(group -> group.iterator().next()));
            assertArrives(tensors, tensors.sortByKey());
            JavaPairRDD<String, Object> mixed =
                    tensors.mapToPair(record -> record._1().endsWith("7") ? new Tuple2<>(record._1(), null) : record);
            assertArrives(mixed, mixed.partitionBy(new HashPartitioner(3)));
        }
    }

    @Test
    void aTensorThatManyRecordsShareIsStillWrittenOnce() {
        SparkConf conf = new SparkConf()
                .setMaster("local[1]")
                .setAppName("tensors")
                .set("spark.ui.enabled", "false")
                .set("spark.shuffle.manager", ChagresShuffleManager.class.getName());
        try (JavaSparkContext spark = new JavaSparkContext(conf)) {
            JavaPairRDD<Integer, Tensor> shared = spark.parallelize(List.of(0), 1)
                    .flatMapToPair(_ -> {
                        Tensor one = Tensor.uniform(DType.FLOAT32, new Random(1), 25_000);
                        return IntStream.range(0, 40)
                                .mapToObj(i -> new Tuple2<>(i, one))
                                .iterator();
                    });
            assertThat(shared.partitionBy(new HashPartitioner(1)).count()).isEqualTo(40);
            assertThat(LocalShuffleTest.manager().counters().get("writtenBytes"))
                    .isLessThan(210_000);
        }
    }

    private static Object tensor(int i) {
        DType type = List.of(DType.values()).get(i % DType.values().length);
        long[][] shapes = {{}, {0, 3}, {7}, {3, 4, 5}, {301, 299}, {i == 5 ? 1_100_003 : 40_001}, {50, 60}};
        Tensor tensor = Tensor.uniform(DType.FLOAT32, new Random(i), shapes[i % shapes.length])
                .multiply(3)
                .astype(type);
        return i % shapes.length == 6 ? tensor.matrixTranspose() : tensor;
    }

    private static void assertArrives(JavaPairRDD<String, Object> sent, JavaPairRDD<String, Object> received) {
        assertThat(describe(received)).containsExactlyInAnyOrderElementsOf(describe(sent));
    }

    private static List<String> describe(JavaPairRDD<String, Object> records) {
        return records.map(record -> record._2() instanceof Tensor tensor
                        ? record._1()
                                + tensor.dtype()
                                + Arrays.toString(tensor.shape())
                                + Arrays.hashCode(tensor.contiguous().segment().toArray(JAVA_BYTE))
                        : record._1() + record._2())
                .collect();
    }
}
