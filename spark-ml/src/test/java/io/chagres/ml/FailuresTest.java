package io.chagres.ml;

import static io.chagres.ml.Sparks.classifier;
import static io.chagres.ml.Sparks.partitioned;
import static io.chagres.ml.Sparks.points;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.memory.Budget;
import io.chagres.tensor.nn.Layers;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(180)
@Tag("slow")
class FailuresTest {
    private static Dataset<Row> good() {
        return partitioned(points(20, true), 10, 10);
    }

    private static Dataset<Row> endingIn(Vector features, Double label) {
        List<Row> rows = points(20, true);
        rows.set(19, RowFactory.create(features, label));
        return partitioned(rows, 10, 10);
    }

    private static void refuses(NetworkEstimator estimator, Dataset<Row> data, String... words) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> estimator.fit(data))
                .withMessageStartingWith("fit: ")
                .withMessageContainingAll(words);
    }

    @Test
    void aBadRowNamesItsColumnTheNumbersAndTheRemedy() {
        NetworkEstimator two = classifier().setRanks(2);
        refuses(two, endingIn(null, 1.0), "column 'features' has a null", "Drop such rows");
        refuses(two, endingIn(Vectors.dense(0, Double.NaN), 1.0), "column 'features' has NaN at index 1");
        refuses(two, endingIn(Vectors.dense(1e300, 0), 1.0), "has 1.0E300 at index 0", "float32");
        refuses(
                two,
                endingIn(Vectors.dense(1, 2, 3), 1.0),
                "'features' has a row of 3 values, but its first row has 2");
        refuses(two, endingIn(Vectors.dense(1, 2), null), "column 'label' has a null");
        refuses(
                two,
                endingIn(Vectors.dense(1, 2), 2.0),
                "column 'label' has the label 2.0",
                "from 0 to 1",
                "StringIndexer");
        refuses(two, good().selectExpr("array(1.0, null) AS features", "label"), "has null at index 1");
    }

    @Test
    void aBadSetUpFailsBeforeTraining() {
        refuses(classifier(), good().where("label > 5"), "no rows");
        refuses(classifier().setRanks(9), good(), "9 ranks", "8 task slots", "spark.task.cpus");
        refuses(new NetworkEstimator(), good(), "setNetwork");
        refuses(classifier().setFeaturesCol("x"), good(), "no column 'x', only features, label");
        refuses(classifier(), good().selectExpr("'a' AS features", "label"), "'features' is string");
        refuses(classifier().setNetwork(Layers.dense(3, 2)), good(), "column 'features'", "[2]", "takes 3 values");
        refuses(classifier().setLoss("squared"), good(), "column 'label'", "[1, 2]", "[1, 1]");
        refuses(classifier().setValidationIndicatorCol("label"), good(), "must be boolean");
        refuses(
                classifier().setValidationIndicatorCol("v"),
                good().selectExpr("*", "true AS v"),
                "0 training rows and 20 validation");
        Thread captured = Thread.currentThread();
        refuses(
                classifier().setLoss((p, _) -> p.multiply(captured.getPriority())),
                good(),
                "captures a java.lang.Thread",
                "local variables");
    }

    @Test
    void ranksListenOnTheShufflesPortAndReadItsSettingsByItsRules() throws IOException {
        NetworkEstimator two = classifier().setRanks(2);
        Dataset<Row> data = good();
        SparkConf conf = SparkEnv.get().conf();
        try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            conf.set("spark.chagres.port", "0" + taken.getLocalPort());
            assertThat(Sparks.weights(two.fit(data)))
                    .as("the next ports are tried")
                    .hasSize(42);
            conf.set("spark.port.maxRetries", "0").set("spark.stage.maxConsecutiveAttempts", "1");
            assertThatThrownBy(() -> two.fit(data))
                    .hasStackTraceContaining(":" + taken.getLocalPort() + ": Address already in use");
            conf.set("spark.chagres.port", "#10");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> two.fit(data))
                    .withMessageStartingWith("spark.chagres.port is '#10'");
        } finally {
            conf.remove("spark.chagres.port")
                    .remove("spark.port.maxRetries")
                    .remove("spark.stage.maxConsecutiveAttempts");
        }
    }

    @Test
    void aDivergingLossStopsEveryRank() {
        NetworkEstimator estimator = classifier()
                .setNetwork(Layers.dense(2, 1))
                .setLoss("squared")
                .setOptimizer("sgd")
                .setLearningRate(1e6)
                .setEpochs(100)
                .setRanks(3);
        assertThatThrownBy(() -> estimator.fit(good()))
                .isInstanceOf(ArithmeticException.class)
                .hasMessageMatching("fit: training has diverged: at step \\d+ .*Lower the learning rate.*");
    }

    @Test
    void oneRanksExceptionIsReportedAndNotItsEchoes() {
        NetworkEstimator estimator = classifier().setRanks(3).setLoss((prediction, _) -> {
            if (TaskContext.get() != null && TaskContext.getPartitionId() == 1) {
                throw new UnsupportedOperationException("my own mistake");
            }
            return prediction.square();
        });
        assertThatThrownBy(() -> estimator.fit(good()))
                .hasMessageContainingAll("a rank failed", "my own mistake", "FailuresTest.java");
    }

    @Test
    void aCancelledFitIsNotRepeatedAndLeaksNothing() throws InterruptedException {
        long before = Budget.root().live();
        AtomicLong during = new AtomicLong();
        NetworkEstimator estimator = classifier()
                .setRanks(3)
                .setEpochs(1_000_000)
                .setListener(_ -> {
                    during.compareAndSet(0, Budget.root().live());
                    Sparks.context().cancelAllJobs();
                });
        assertThatThrownBy(() -> estimator.fit(good())).hasMessageContaining("cancel");
        for (int i = 0; i < 300 && Budget.root().live() > before; i++) {
            Thread.sleep(100);
        }
        assertThat(Budget.root().live()).isLessThanOrEqualTo(before).isLessThan(during.get());
    }
}
