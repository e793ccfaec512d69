package io.chagres.ml;

import io.chagres.tensor.nn.Layer;
import io.chagres.tensor.nn.Layers;
import io.chagres.tensor.nn.Model;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** One Spark of 8 slots for all tests, and small data for it. */
final class Sparks {
    static final StructType SCHEMA =
            new StructType().add("features", SQLDataTypes.VectorType()).add("label", DataTypes.DoubleType);
    static final Layer CLASSIFIER = Layers.sequential(Layers.dense(2, 8), Layers.tanh(), Layers.dense(8, 2));

    private Sparks() {}

    static SparkSession spark() {
        return SparkSession.builder()
                .master("local[8]")
                .config("spark.ui.enabled", "false")
                .config("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
                .config("spark.sql.shuffle.partitions", "2")
                .config(
                        "spark.sql.warehouse.dir",
                        Path.of("target/warehouse").toAbsolutePath().toString())
                .getOrCreate();
    }

    static JavaSparkContext context() {
        return JavaSparkContext.fromSparkContext(spark().sparkContext());
    }

    /** Points of a square, labelled with the side of a line that they are on, or with {@code 2 x - 3 y + 1}. */
    static List<Row> points(int count, boolean classes) {
        SplittableRandom random = new SplittableRandom(5);
        List<Row> rows = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            double x = random.nextDouble(-1, 1);
            double y = random.nextDouble(-1, 1);
            double value = 2 * x - 3 * y + 1;
            rows.add(RowFactory.create(Vectors.dense(x, y), classes ? (value > 1 ? 1.0 : 0.0) : value));
        }
        return rows;
    }

    /** The rows in order, in partitions of exactly these sizes. */
    static Dataset<Row> partitioned(List<Row> rows, int... sizes) {
        List<List<Row>> parts = new ArrayList<>();
        int start = 0;
        for (int size : sizes) {
            parts.add(new ArrayList<>(rows.subList(start, start + size)));
            start += size;
        }
        return spark().createDataFrame(
                        context().parallelize(parts, sizes.length).flatMap(List::iterator), SCHEMA);
    }

    static NetworkEstimator classifier() {
        return new NetworkEstimator()
                .setNetwork(CLASSIFIER)
                .setLoss("crossEntropy")
                .setLearningRate(0.05)
                .setEpochs(3)
                .setBatchSize(16);
    }

    static double[] weights(NetworkModel trained) {
        try (Model model = trained.toModel()) {
            return weights(model);
        }
    }

    static double[] weights(Model model) {
        return model.weights().values().stream()
                .flatMapToDouble(weight -> Arrays.stream(weight.toDoubleArray()))
                .toArray();
    }
}
