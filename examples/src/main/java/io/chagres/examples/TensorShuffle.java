package io.chagres.examples;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.chagres.examples.cluster.Driver;
import io.chagres.memory.Scope;
import io.chagres.shuffle.ChagresShuffleManager;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.io.IOException;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/** The Spark driver of {@code bin/demo tensors}. */
public final class TensorShuffle {
    private static final long SIDE = 1024;
    private static final int PARTITIONS = 4;

    private TensorShuffle() {}

    public static void main(String[] arguments) throws IOException {
        Driver.run(() -> {
            System.out.println("  starting two executors");
            // As on two hosts, where neither executor sees the other's files.
            SparkConf conf = Driver.withChagres().setAppName("tensors").set("spark.shuffle.readHostLocalDisk", "false");
            try (JavaSparkContext spark = Driver.start(conf)) {
                return run(spark, Integer.parseInt(arguments[0]));
            }
        });
    }

    private static Map<String, String> run(JavaSparkContext spark, int count) throws IOException {
        long began = System.nanoTime();
        long right = spark.parallelize(IntStream.range(0, count).boxed().toList(), PARTITIONS)
                .mapToPair(key -> new Tuple2<>(key, tensor(key)))
                .partitionBy(new HashPartitioner(PARTITIONS))
                .filter(record -> isRight(record._1(), record._2()))
                .count();
        double seconds = (System.nanoTime() - began) / 1e9;
        if (right != count) {
            throw new IllegalStateException("only " + right + " of " + count + " tensors arrived intact");
        }
        return Map.of(
                "tensors",
                String.format(Locale.ROOT, "%,d of 4 MiB in %.1f s; every element is right", count, seconds),
                "transport",
                Driver.transport(spark),
                "written",
                howWritten());
    }

    private static Tensor tensor(int key) {
        return Tensor.uniform(DType.FLOAT32, new SplittableRandom(key), SIDE, SIDE);
    }

    private static boolean isRight(int key, Tensor received) {
        try (Scope _ = Scope.open()) {
            return received.segment().mismatch(tensor(key).segment()) < 0;
        }
    }

    @SuppressWarnings("deprecation") // Its replacement is only in Spark 4.3.
    private static String howWritten() throws IOException {
        JsonNode report = new ObjectMapper()
                .readTree(((ChagresShuffleManager) SparkEnv.get().shuffleManager()).report());
        return report.at("/shuffles/0/path/write/0").asText();
    }
}
