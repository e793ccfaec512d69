package io.chagres.ml;

import static io.chagres.ml.Sparks.partitioned;
import static io.chagres.ml.Sparks.points;
import static io.chagres.ml.Sparks.weights;
import static io.chagres.tensor.nn.Layers.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.chagres.tensor.Tensor;
import io.chagres.tensor.io.Safetensors;
import io.chagres.tensor.nn.Layer;
import io.chagres.tensor.nn.Model;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.spark.ml.evaluation.BinaryClassificationEvaluator;
import org.apache.spark.ml.evaluation.MulticlassClassificationEvaluator;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Several columns, pictures, weights, sparse vectors and fine-tuning. */
@Timeout(180)
@Tag("slow")
class FeaturesTest {
    @TempDir
    Path folder;

    private static NetworkEstimator sgd(Layer network) {
        return new NetworkEstimator()
                .setNetwork(network)
                .setLoss("crossEntropy")
                .setOptimizer("sgd")
                .setLearningRate(0.1)
                .setEpochs(3)
                .setBatchSize(16);
    }

    private static Dataset<Row> pictures() {
        return Sparks.spark()
                .range(0, 33, 1, 2)
                .selectExpr(
                        "transform(sequence(0, 15), i -> sin(i * (id % 2 + 1) + id / 9)) AS pixels",
                        "id % 5 AS shop", "id % 2 * 1D AS label", "id % 3 AS weight");
    }

    private static NetworkEstimator onPictures() {
        Layer seen = sequential(input(0), conv2d(1, 3, 2, 1, 0), batchNorm(3), tanh(), flatten());
        return sgd(sequential(concat(1, seen, sequential(input(1), embedding(5, 2), flatten())), dense(29, 2)))
                .setFeaturesCols("pixels", "shop")
                .setFeatureShape(1, 4, 4)
                .setWeightCol("weight")
                .setClassWeights(1, 2);
    }

    /** With two blocks for three ranks, one rank has no rows at all. The last batch has one row. */
    @Test
    void batchNormAndWeightsGiveOneResultOnAnyRanksAndAFitResumesOnOthers() throws IOException {
        double[] alone = weights(onPictures().setRanks(1).fit(pictures()));
        NetworkEstimator estimator = onPictures()
                .setCheckpointPath(folder.toString())
                .setRanks(3)
                .setListener(epoch -> {
                    if (epoch.number() == 2) {
                        throw new IllegalStateException("enough");
                    }
                });
        assertThatThrownBy(() -> estimator.fit(pictures())).hasMessage("enough");
        List<Integer> epochs = new CopyOnWriteArrayList<>();
        NetworkModel model = estimator
                .setRanks(2)
                .setListener(epoch -> epochs.add(epoch.number()))
                .fit(pictures());
        assertThat(epochs).containsExactly(2, 3);
        assertThat(weights(model)).containsExactly(alone, within(1e-4));

        model.save(folder.resolve("model").toString());
        ModelFunctions.register(Sparks.spark(), "seen", folder.resolve("model").toString());
        List<Row> rows = NetworkModel.load(folder.resolve("model").toString())
                .transform(pictures().selectExpr("pixels", "nullif(shop, 0) AS shop"))
                .selectExpr("rawPrediction", "if(shop IS NULL, NULL, seen(struct(pixels, shop))[1])")
                .takeAsList(2);
        assertThat(rows.get(0).isNullAt(0)).isTrue();
        assertThat(rows.get(1).<Vector>getAs(0).apply(1)).isCloseTo(rows.get(1).getDouble(1), within(1e-5));
    }

    @Test
    void anEpochsMetricsAreThoseOfMllibsEvaluators() {
        Dataset<Row> data = partitioned(points(200, true), 120, 80)
                .selectExpr("*", "abs(hash(features)) % 2 = 0 AS v", "1D + abs(hash(features)) % 3 AS w");
        for (NetworkEstimator estimator : List.of(
                sgd(dense(2, 2)),
                sgd(sequential(dense(2, 2), softmax())),
                sgd(dense(2, 1)).setLoss("binaryCrossEntropy"),
                sgd(sequential(dense(2, 1), sigmoid())).setLoss("binaryCrossEntropy"))) {
            List<Epoch> epochs = new CopyOnWriteArrayList<>();
            estimator
                    .setLearningRate(0.03)
                    .setEpochs(1)
                    .setRanks(2)
                    .setValidationIndicatorCol("v")
                    .setWeightCol("w")
                    .setListener(epochs::add);
            Dataset<Row> predicted = estimator.fit(data).transform(data.where("v"));
            Epoch epoch = epochs.getFirst();
            var classes = new MulticlassClassificationEvaluator().setWeightCol("w");
            assertThat(epoch.validationLoss())
                    .isCloseTo(classes.setMetricName("logLoss").evaluate(predicted), within(1e-5));
            assertThat(epoch.metrics().get("validationAccuracy"))
                    .isCloseTo(classes.setMetricName("accuracy").evaluate(predicted), within(1e-9));
            assertThat(epoch.metrics().get("validationAuc"))
                    .isCloseTo(
                            new BinaryClassificationEvaluator()
                                    .setRawPredictionCol("probability")
                                    .setWeightCol("w")
                                    .evaluate(predicted),
                            within(1e-3));
        }
    }

    @Test
    void sparseVectorsStaySparseAndGiveWhatDenseOnesDo() throws Exception {
        IntFunction<List<Row>> rows = width -> IntStream.range(0, 300)
                .mapToObj(i -> RowFactory.create(
                        Vectors.sparse(width, new int[] {i % 2, 2 + i}, new double[] {1, 0.5}), i % 2 * 1.0))
                .toList();
        List<Row> mixed = new ArrayList<>(rows.apply(512));
        List<Row> dense = mixed.stream()
                .map(row -> RowFactory.create(row.<Vector>getAs(0).toDense(), row.get(1)))
                .toList();
        mixed.set(7, dense.get(7));
        assertThat(weights(sgd(dense(512, 2)).setRanks(2).fit(partitioned(mixed, 100, 200))))
                .containsExactly(weights(sgd(dense(512, 2)).fit(partitioned(dense, 300))), within(1e-5));

        AtomicLong spilled = new AtomicLong();
        SparkListener meter = new SparkListener() {
            @Override
            public void onTaskEnd(SparkListenerTaskEnd end) {
                spilled.addAndGet(end.taskMetrics().diskBytesSpilled());
            }
        };
        Dataset<Row> wide = partitioned(rows.apply(1 << 18), 300);
        Sparks.spark().sparkContext().addSparkListener(meter);
        NetworkModel model = sgd(dense(1 << 18, 2))
                .setBatchSize(300)
                .setRanks(1)
                .setRowMemory(0)
                .fit(wide);
        Sparks.spark().sparkContext().listenerBus().waitUntilEmpty();
        Sparks.spark().sparkContext().removeSparkListener(meter);
        assertThat(spilled.get()).as("the bytes of all rows").isBetween(300L, 300L * 40);
        assertThat(model.transform(wide).where("prediction = label").count()).isEqualTo(300);
    }

    @Test
    void aSparseFitWithValidationResumesOnOtherRanksAndEndsAsADenseOne() {
        List<Row> rows = IntStream.range(0, 90)
                .mapToObj(i -> RowFactory.create(
                        Vectors.sparse(400, new int[] {i % 2, 2 + i * i % 397}, new double[] {1, 0.5}), i % 2 * 1.0))
                .toList();
        List<Row> dense = rows.stream()
                .map(row -> RowFactory.create(row.<Vector>getAs(0).toDense(), row.get(1)))
                .toList();
        Function<List<Row>, Dataset<Row>> flagged =
                all -> partitioned(all, 50, 0, 40).selectExpr("*", "monotonically_increasing_id() % 5 = 0 AS v");
        NetworkEstimator estimator = sgd(sequential(dense(400, 3), tanh(), dense(3, 2)))
                .setOptimizer("adamW")
                .setLearningRate(0.01)
                .setValidationIndicatorCol("v");
        double[] expected = weights(estimator.fit(flagged.apply(dense)));
        estimator.setCheckpointPath(folder.toString()).setRanks(3).setListener(epoch -> {
            if (epoch.number() == 2) {
                throw new IllegalStateException("enough");
            }
        });
        assertThatThrownBy(() -> estimator.fit(flagged.apply(rows))).hasMessage("enough");
        List<Integer> epochs = new CopyOnWriteArrayList<>();
        estimator.setRanks(2).setListener(epoch -> epochs.add(epoch.number()));
        assertThat(weights(estimator.fit(flagged.apply(rows)))).containsExactly(expected, within(1e-5));
        assertThat(epochs).containsExactly(2, 3);
    }

    @Test
    void aSigmoidBeforeAReshapeGivesProbabilitiesAndLearnsFromUnscaledFeatures() {
        Dataset<Row> data =
                Sparks.spark().range(32).selectExpr("(id - 15.5) * 1000 AS features", "if(id > 15, 1, 0) AS up");
        for (String label : List.of("up", "1 - up")) {
            Dataset<Row> rows = data.selectExpr("features", label + " AS label");
            NetworkModel model = sgd(sequential(dense(1, 1), sigmoid(), flatten()))
                    .setLoss("binaryCrossEntropy")
                    .fit(rows);
            assertThat(model.transform(rows).select("label", "probability").collectAsList())
                    .allMatch(row -> row.<Vector>getAs(1).apply(row.getInt(0)) > 0.99);
        }
    }

    @Test
    void aLossThatIsNoMeanIsFoundOutThoughTheFirstRowsAreAlike() {
        Dataset<Row> data = Sparks.spark().range(600).selectExpr("id DIV 100 AS features", "id DIV 50 AS label");
        NetworkEstimator estimator = sgd(dense(1, 1))
                .setBatchSize(256)
                .setLoss("e = subtract(prediction, target); s = square(e); m = mean(s, 0); loss = sqrt(m)");
        assertThat(weights(estimator.fit(data)))
                .containsExactly(weights(estimator.setRanks(1).fit(data)));
    }

    @Test
    void aTiedInitialWeightNeedsOneOfItsNames() {
        Layer tied = dense(2, 2, false);
        Path file = folder.resolve("tied");
        Safetensors.write(file, Map.of("1.weight", Tensor.of(new float[] {1, 2, 3, 4}, 2, 2)));
        NetworkModel tuned = sgd(sequential(frozen(tied), tied, dense(2, 2)))
                .setInitialWeights(file.toString())
                .fit(partitioned(points(20, true), 20));
        assertThat(weights(tuned)).startsWith(1, 2, 3, 4);
    }

    @Test
    void fineTuningKeepsFrozenWeightsAndLetsOnlyTheHeadBeNew() {
        Path file = folder.resolve("base");
        Dataset<Row> data = partitioned(points(20, true), 20);
        try (Model base = Model.create(sequential(dense(2, 3), dense(3, 7)), 9)) {
            base.save(file);
            NetworkModel tuned = sgd(sequential(frozen(dense(2, 3)), dense(3, 2)))
                    .setInitialWeights(file.toString())
                    .fit(data);
            assertThat(weights(tuned)).hasSize(17).startsWith(Arrays.copyOf(weights(base), 9));
        }
        assertThatIllegalArgumentException()
                .isThrownBy(() -> sgd(sequential(sequential(dense(2, 3)), dense(3, 7)))
                        .setInitialWeights(file.toString())
                        .fit(data))
                .withMessageContaining("Only the last layers may be new");
    }

    @Test
    void badWeightsAndUnusedOptionsAreRefused() {
        Dataset<Row> data = partitioned(points(20, true), 20).selectExpr("*", "-label AS negative", "0 AS zero");
        Map.of(
                        sgd(dense(2, 2)).setWeightCol("negative"), "column 'negative' has -1.0",
                        sgd(dense(2, 2)).setWeightCol("zero"), "no training row counts",
                        sgd(dense(2, 2)).setWeightCol("features"), "must be a number",
                        sgd(dense(2, 2)).setClassWeights(1, 2, 3), "3 class weights",
                        sgd(dense(2, 1)).setLoss("squared").setLabelSmoothing(0.1), "does not use [labelSmoothing]",
                        sgd(dense(2, 2)).setFeatureShape(3, 1), "fill [3, 1]")
                .forEach((estimator, words) -> assertThatIllegalArgumentException()
                        .isThrownBy(() -> estimator.fit(data))
                        .withMessageContaining(words));
    }
}
