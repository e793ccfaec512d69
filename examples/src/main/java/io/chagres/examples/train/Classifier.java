package io.chagres.examples.train;

import io.chagres.examples.cluster.Driver;
import io.chagres.ml.ModelFunctions;
import io.chagres.ml.NetworkEstimator;
import io.chagres.ml.NetworkModel;
import io.chagres.tensor.nn.Layer;
import io.chagres.tensor.nn.Layers;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;

/** The driver. Its arguments: the data's folder or an empty text, the epochs, where to save the model, and the kind of network. */
public final class Classifier {
    private Classifier() {}

    public static NetworkEstimator estimator() {
        return new NetworkEstimator()
                .setNetwork(Layers.sequential(
                        Layers.dense(Pictures.PIXELS, 256), Layers.relu(), Layers.dense(256, Pictures.CLASSES)))
                .setLoss("crossEntropy")
                .setLearningRate(3e-3)
                .setSchedule("cosine")
                .setBatchSize(256)
                .setRanks(2);
    }

    private static NetworkEstimator convolutional() {
        return estimator()
                .setNetwork(Layers.sequential(
                        block(1, 16),
                        block(16, 32),
                        Layers.flatten(),
                        Layers.dense(32 * 7 * 7, 128),
                        Layers.relu(),
                        Layers.dropout(0.2),
                        Layers.dense(128, Pictures.CLASSES)))
                .setFeatureShape(1, 28, 28)
                .setBatchSize(128);
    }

    /** Halves the height and the width. */
    private static Layer block(int inputs, int outputs) {
        return Layers.sequential(
                Layers.conv2d(inputs, outputs, 3, 1, 1).withBias(false),
                Layers.batchNorm(outputs),
                Layers.relu(),
                Layers.maxPool2d(2));
    }

    public static void main(String[] arguments) throws IOException {
        Driver.run(() -> {
            String folder = arguments[0];
            Pictures training =
                    folder.isEmpty() ? Pictures.generate(20_000, 1) : Pictures.read(Path.of(folder), "train");
            Pictures test = folder.isEmpty() ? Pictures.generate(2_000, 2) : Pictures.read(Path.of(folder), "t10k");
            System.out.println("  starting two executors");
            try (JavaSparkContext context = Driver.start(Driver.withChagres().setAppName("train"))) {
                SparkSession spark = SparkSession.builder().getOrCreate();
                return run(
                        spark,
                        training,
                        test,
                        Integer.parseInt(arguments[1]),
                        arguments[2],
                        arguments[3].equals("cnn"));
            }
        });
    }

    private static Map<String, String> run(
            SparkSession spark, Pictures training, Pictures test, int epochs, String path, boolean cnn)
            throws IOException {
        long began = System.nanoTime();
        NetworkModel model = (cnn ? convolutional() : estimator())
                .setEpochs(epochs)
                .setListener(epoch -> System.out.println("  " + epoch))
                .fit(training.toDataset(spark, 4));
        double seconds = (System.nanoTime() - began) / 1e9;
        model.save(path);

        System.out.println("  predicting through SQL");
        ModelFunctions.register(spark, "classify", path);
        test.toDataset(spark, 2).createOrReplaceTempView("pictures");
        double accuracy = spark.sql("""
                SELECT avg(if(array_position(scores, array_max(scores)) - 1 = label, 100, 0))
                FROM (SELECT classify(features) AS scores, label FROM pictures)""").first().getDouble(0);
        return Map.of(
                "train",
                String.format(
                        Locale.ROOT,
                        "%s on %,d pictures and 2 executors, in %.1f s",
                        cnn ? "two convolutions and 1568-128-10" : "784-256-10",
                        training.count(),
                        seconds),
                "predict",
                String.format(Locale.ROOT, "%,d pictures through SQL; test accuracy %.2f%%", test.count(), accuracy));
    }
}
