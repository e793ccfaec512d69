package io.chagres.ml;

import static io.chagres.ml.Sparks.classifier;
import static io.chagres.ml.Sparks.partitioned;
import static io.chagres.ml.Sparks.points;
import static io.chagres.ml.Sparks.weights;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.chagres.memory.Scope;
import io.chagres.ml.internal.train.RowOrder;
import io.chagres.tensor.Blas;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.nn.Layers;
import io.chagres.tensor.nn.Loss;
import io.chagres.tensor.nn.Model;
import io.chagres.tensor.nn.Optimizer;
import io.chagres.tensor.nn.Trainer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.apache.spark.ml.functions;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(180)
class TrainingTest {
    private static final Set<Integer> THREADS_SEEN = ConcurrentHashMap.newKeySet();

    /** A plain trainer in this process, on the batches that the ranks must have used. */
    private static double[] alone(List<Row> rows, int batchSize, int epochs) {
        try (Scope scope = Scope.open();
                Model model = Model.create(Sparks.CLASSIFIER, 1);
                Trainer trainer = Trainer.open(model, Loss.crossEntropy(), Optimizer.sgd(0.05, 0.9), 1)) {
            for (int epoch = 1; epoch <= epochs; epoch++) {
                RowOrder order = new RowOrder(rows.size(), 1, epoch);
                for (int from = 0; from < rows.size(); from += batchSize) {
                    List<Row> batch = LongStream.range(from, Math.min(from + batchSize, rows.size()))
                            .mapToObj(position -> rows.get((int) order.rowAt(position)))
                            .toList();
                    double[] inputs = batch.stream()
                            .flatMapToDouble(
                                    row -> Arrays.stream(row.<Vector>getAs(0).toArray()))
                            .toArray();
                    double[] labels =
                            batch.stream().mapToDouble(row -> row.getDouble(1)).toArray();
                    trainer.step(Tensor.of(inputs, batch.size(), 2), Tensor.of(labels));
                }
            }
            return weights(model);
        }
    }

    @Test
    void anyPartitioningGivesTheResultOfOneProcess() {
        List<Row> rows = points(108, true);
        NetworkEstimator estimator = classifier().setOptimizer("sgd");
        double[] expected = alone(rows, 16, 3);
        assertThat(weights(estimator.setRanks(4).fit(partitioned(rows, 0, 1, 7, 100))))
                .containsExactly(expected, within(1e-5));
        assertThat(weights(estimator.setRanks(3).fit(partitioned(rows, 100, 0, 0, 7, 1))))
                .containsExactly(expected, within(1e-5));
        assertThat(weights(estimator.setRanks(1).fit(partitioned(rows, 50, 58))))
                .containsExactly(expected, within(1e-5));
    }

    @Test
    void aBatchMayBeSmallerThanTheRankCount() {
        List<Row> rows = points(20, true);
        NetworkModel model =
                classifier().setOptimizer("sgd").setBatchSize(3).setRanks(5).fit(partitioned(rows, 4, 4, 4, 4, 4));
        assertThat(weights(model)).containsExactly(alone(rows, 3, 3), within(1e-5));
    }

    @Test
    void threeParametersTrainOnEightRanksWithACustomLoss() {
        NetworkModel model = new NetworkEstimator()
                .setNetwork(Layers.dense(2, 1))
                .setLoss((prediction, target) -> {
                    if (TaskContext.get() != null) {
                        THREADS_SEEN.add(Blas.inUse().threads());
                    }
                    return prediction.subtract(target).abs();
                })
                .setLearningRate(0.2)
                .setSchedule("cosine")
                .setEpochs(30)
                .setBatchSize(16)
                .setRanks(8)
                .fit(partitioned(points(64, false), 8, 8, 8, 8, 8, 8, 8, 8));
        assertThat(weights(model)).containsExactly(new double[] {2, -3, 1}, within(0.02));
        assertThat(THREADS_SEEN).as("spark.task.cpus").containsExactly(1);
    }

    @Test
    void aLossThatIsNoMeanOverRowsGivesTheResultOfOneProcess() {
        Dataset<Row> data = partitioned(points(600, false), 300, 300);
        NetworkEstimator estimator = new NetworkEstimator()
                .setNetwork(Layers.dense(2, 1))
                .setLoss((prediction, target) ->
                        prediction.subtract(target).square().sum())
                .setOptimizer("sgd")
                .setEpochs(1);
        assertThat(weights(estimator.fit(data)))
                .isEqualTo(weights(estimator.setRanks(1).fit(data)));
    }

    @Test
    void arraysAndSpilledRowsGiveTheSameBits() throws TimeoutException {
        Dataset<Row> vectors = partitioned(points(1200, true), 900, 300);
        NetworkEstimator estimator = classifier().setRanks(2).setBatchSize(200);
        AtomicLong spilled = new AtomicLong();
        SparkListener meter = new SparkListener() {
            @Override
            public void onTaskEnd(SparkListenerTaskEnd end) {
                spilled.addAndGet(end.taskMetrics().diskBytesSpilled());
            }
        };
        double[] expected = weights(estimator.fit(vectors));
        Sparks.spark().sparkContext().addSparkListener(meter);
        Dataset<Row> arrays = vectors.withColumn("a.b", functions.vector_to_array(vectors.col("features"), "float32"));
        assertThat(weights(estimator.setFeaturesCol("a.b").setRowMemory(8000).fit(arrays)))
                .isEqualTo(expected);
        Sparks.spark().sparkContext().listenerBus().waitUntilEmpty();
        Sparks.spark().sparkContext().removeSparkListener(meter);
        assertThat(spilled.get()).isBetween(1200 * 24 - 2 * 8000L, 1200 * 24 - 1L);
    }

    /** The validation rows have the opposite labels, so the first epoch is the best. */
    private static Dataset<Row> withContraryValidation() {
        Dataset<Row> rows = partitioned(points(60, true), 30, 30);
        return rows.selectExpr("features", "label", "false AS held")
                .union(rows.selectExpr("features", "1 - label", "true"));
    }

    @Test
    void stopsEarlyAndKeepsTheBestEpoch() {
        List<Epoch> epochs = new CopyOnWriteArrayList<>();
        NetworkEstimator estimator =
                classifier().setRanks(2).setValidationIndicatorCol("held").setPatience(2);
        double[] best = weights(estimator.setEpochs(1).fit(withContraryValidation()));
        assertThat(weights(estimator.setEpochs(50).setListener(epochs::add).fit(withContraryValidation())))
                .isEqualTo(best);
        assertThat(epochs).extracting(Epoch::number).containsExactly(1, 2, 3);
        assertThat(epochs.getLast().loss()).isLessThan(epochs.getFirst().loss());
        assertThat(epochs.getLast().toString())
                .matches(
                        "epoch 3: loss [\\d.]+, validation loss [\\d.]+, [\\d,]+ rows/s, accuracy .+, auc .+, validation accuracy .+, validation auc .+");
    }

    @Test
    void anotherFitResumesPastADamagedCheckpointAndOtherRowsDoNot(@TempDir Path folder) throws IOException {
        Dataset<Row> data = withContraryValidation();
        NetworkEstimator estimator = classifier()
                .setNetwork(Layers.sequential(Layers.dense(2, 8), Layers.dropout(0.2), Layers.dense(8, 2)))
                .setRanks(2)
                .setEpochs(5)
                .setValidationIndicatorCol("held")
                .setPatience(9);
        List<Epoch> undisturbed = new CopyOnWriteArrayList<>();
        double[] expected = weights(estimator.setListener(undisturbed::add).fit(data));

        estimator.setCheckpointPath(folder.toString()).setCheckpointInterval(3).setListener(epoch -> {
            if (epoch.number() == 4) {
                throw new UnsupportedOperationException("enough");
            }
        });
        assertThatThrownBy(() -> estimator.fit(data)).hasMessage("enough");
        List<Path> saved = checkpoints(folder);
        assertThat(saved)
                .extracting(file -> file.getFileName().toString().replaceAll("-0+", "-"))
                .containsExactly("step-12.zip", "step-15.zip");
        Files.write(saved.getLast(), Arrays.copyOf(Files.readAllBytes(saved.getLast()), 300));

        List<Epoch> epochs = new CopyOnWriteArrayList<>();
        estimator.setListener(epochs::add).fit(data.limit(100));
        assertThat(epochs).hasSize(5);
        epochs.clear();
        assertThat(weights(estimator.fit(data))).isEqualTo(expected);
        assertThat(epochs).extracting(Epoch::number).containsExactly(4, 5);
        assertThat(epochs.getLast().validationLoss())
                .isEqualTo(undisturbed.getLast().validationLoss());
        assertThat(folder).isEmptyDirectory();
    }

    private static List<Path> checkpoints(Path folder) throws IOException {
        try (Stream<Path> files = Files.walk(folder)) {
            return files.filter(file -> file.toString().endsWith(".zip"))
                    .sorted()
                    .toList();
        }
    }

    @Test
    void eachEpochVisitsEveryRowOnceInItsOwnOrder() {
        for (int rows : new int[] {1, 2, 3, 4, 5, 17, 1000, 4097}) {
            assertThat(LongStream.range(0, rows)
                            .map(new RowOrder(rows, 7, 1)::rowAt)
                            .sorted()
                            .toArray())
                    .isEqualTo(LongStream.range(0, rows).toArray());
        }
        RowOrder first = new RowOrder(10_000, 7, 1);
        RowOrder second = new RowOrder(10_000, 7, 2);
        assertThat(LongStream.range(0, 10_000)
                        .filter(i -> first.rowAt(i) == second.rowAt(i))
                        .count())
                .isLessThan(10);
        assertThat(LongStream.range(0, 1000).map(first::rowAt).average().orElseThrow())
                .isCloseTo(5000, within(300.0));
    }
}
