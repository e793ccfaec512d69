package io.chagres.benchmarks.train;

import io.chagres.benchmarks.Median;
import io.chagres.examples.cluster.Driver;
import io.chagres.examples.train.Classifier;
import io.chagres.examples.train.Pictures;
import io.chagres.ml.NetworkEstimator;
import io.chagres.ml.NetworkModel;
import io.chagres.tensor.nn.Layers;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.ml.Transformer;
import org.apache.spark.ml.classification.MultilayerPerceptronClassifier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Runs the cases on Spark, with its own shuffle. Its arguments: whether to be quick, and then the cases. */
public final class TrainDriver {
    /** MLlib is stopped once it has used this many times our time, and has not got there. */
    private static final double PATIENCE = 8;

    private final Dataset<Row> training;
    private final Dataset<Row> test;
    private final long rows;
    private final int turns;

    record Times(double ours, double theirs) {}

    private TrainDriver(SparkSession spark, boolean quick) throws IOException {
        boolean real = Files.isDirectory(Pictures.DEBIAN);
        training = (real ? Pictures.read(Pictures.DEBIAN, "train") : Pictures.generate(60_000, 1))
                .toDataset(spark, 2)
                .cache();
        test = (real ? Pictures.read(Pictures.DEBIAN, "t10k") : Pictures.generate(10_000, 2)).toDataset(spark, 2);
        rows = training.count();
        turns = quick ? 1 : 3;
    }

    public static void main(String[] arguments) throws IOException {
        Driver.run(() -> {
            try (JavaSparkContext context = Driver.start(new SparkConf().setAppName("bench train"))) {
                TrainDriver driver =
                        new TrainDriver(SparkSession.builder().getOrCreate(), Boolean.parseBoolean(arguments[0]));
                Map<String, String> report = new HashMap<>();
                for (String name : Arrays.copyOfRange(arguments, 1, arguments.length)) {
                    Times times = switch (name) {
                        case "accuracy" -> driver.accuracy();
                        case "text" -> text(driver.test.sparkSession());
                        case "scaling" -> driver.scaling();
                        case "round" -> Rounds.measure(context, driver.turns);
                        default -> driver.transform();
                    };
                    System.out.println("  " + name + ": " + times);
                    report.put(name, times.ours + " " + times.theirs);
                }
                return report;
            }
        });
    }

    private static MultilayerPerceptronClassifier mllib(int iterations) {
        return new MultilayerPerceptronClassifier()
                .setLayers(new int[] {Pictures.PIXELS, 256, Pictures.CLASSES})
                .setSeed(1)
                .setMaxIter(iterations)
                .setProbabilityCol("");
    }

    private static double accuracyOf(Transformer model, Dataset<Row> test) {
        return model.transform(test)
                .selectExpr("avg(if(prediction = label, 1, 0))")
                .first()
                .getDouble(0);
    }

    private Times accuracy() {
        return race(Classifier.estimator(), mllib(4), training, test, 0.87);
    }

    /** Both sides fit once before they are timed. */
    private static Times text(SparkSession spark) {
        Dataset<Row> training = Texts.generate(spark, 8_000, 1);
        NetworkEstimator ours = Classifier.estimator()
                .setNetwork(Layers.sequential(
                        Layers.dense(Texts.FEATURES, 16), Layers.sigmoid(), Layers.dense(16, Texts.TOPICS)))
                .setLearningRate(0.05);
        MultilayerPerceptronClassifier theirs = mllib(1).setLayers(new int[] {Texts.FEATURES, 16, Texts.TOPICS});
        List<Transformer> _ = List.of(ours.fit(training), theirs.fit(training));
        return race(ours, theirs, training, Texts.generate(spark, 2_000, 2), 0.95);
    }

    /**
     * Each side's time is that of its shortest fit that gets there: ours in epochs from 1, and MLlib's in iterations that
     * double and are then bisected. If MLlib is stopped before it gets there, it needs longer than its last fit.
     */
    private static Times race(
            NetworkEstimator network,
            MultilayerPerceptronClassifier perceptron,
            Dataset<Row> training,
            Dataset<Row> test,
            double accuracy) {
        double ours = 0;
        double reached = 0;
        for (int epochs = 1; reached < accuracy; epochs++) {
            if (epochs > 10) {
                throw new IllegalStateException("ten epochs gave an accuracy of " + reached);
            }
            long began = System.nanoTime();
            NetworkModel model = network.setEpochs(epochs).fit(training);
            ours = (System.nanoTime() - began) / 1e9;
            reached = accuracyOf(model, test);
            System.out.printf("  Chagres, %d epochs: %.2f%% in %.1f s%n", epochs, 100 * reached, ours);
        }
        double theirs = 0;
        int tooFew = 0;
        int enough = 0;
        while (enough == 0 ? theirs < PATIENCE * ours : enough - tooFew > 1) {
            int iterations = enough > 0 ? (tooFew + enough) / 2 : Math.max(2 * tooFew, perceptron.getMaxIter());
            long began = System.nanoTime();
            Transformer model = perceptron.setMaxIter(iterations).fit(training);
            double seconds = (System.nanoTime() - began) / 1e9;
            reached = accuracyOf(model, test);
            System.out.printf("  MLlib, %d iterations: %.2f%% in %.1f s%n", iterations, 100 * reached, seconds);
            if (reached >= accuracy) {
                enough = iterations;
                theirs = seconds;
            } else {
                tooFew = iterations;
                theirs = enough == 0 ? seconds : theirs;
            }
        }
        return new Times(ours, theirs);
    }

    private Times scaling() {
        // Many small steps get both executors' code compiled. Until then the compiler wants a core that two ranks do
        // not leave.
        NetworkModel _ =
                Classifier.estimator().setBatchSize(16).setEpochs(4 * turns).fit(test);

        List<Double> two = new ArrayList<>();
        List<Double> one = new ArrayList<>();
        for (int turn = 0; turn <= turns; turn++) {
            two.add(microsPerRow(2));
            one.add(microsPerRow(1));
        }
        return new Times(Median.of(two.subList(1, turns + 1)), Median.of(one.subList(1, turns + 1)));
    }

    private double microsPerRow(int ranks) {
        List<Double> epochs = new CopyOnWriteArrayList<>();
        Classifier.estimator()
                .setRanks(ranks)
                .setBatchSize(512 * ranks)
                .setEpochs(9)
                .setListener(epoch -> epochs.add(1e6 / epoch.rowsPerSecond()))
                .fit(training);
        return Median.of(epochs);
    }

    /** MLlib's hidden layer is a sigmoid, so ours is one here. */
    private Times transform() {
        Transformer theirs = mllib(1).fit(test);
        Transformer ours = Classifier.estimator()
                .setNetwork(Layers.sequential(
                        Layers.dense(Pictures.PIXELS, 256), Layers.sigmoid(), Layers.dense(256, Pictures.CLASSES)))
                .setEpochs(1)
                .fit(test);
        List<Double> ourTimes = new ArrayList<>();
        List<Double> theirTimes = new ArrayList<>();
        for (int turn = 0; turn <= turns; turn++) {
            ourTimes.add(microsPerRow(ours));
            theirTimes.add(microsPerRow(theirs));
        }
        return new Times(Median.of(ourTimes.subList(1, turns + 1)), Median.of(theirTimes.subList(1, turns + 1)));
    }

    private double microsPerRow(Transformer model) {
        long began = System.nanoTime();
        Row _ = model.transform(training).selectExpr("sum(prediction)").first();
        return (System.nanoTime() - began) / 1e3 / rows;
    }
}
