package io.chagres.ml;

import static io.chagres.ml.Sparks.weights;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.chagres.ml.internal.train.RunName;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.nn.Forward;
import io.chagres.tensor.nn.Layer;
import io.chagres.tensor.nn.Layers;
import io.chagres.tensor.nn.Loss;
import io.chagres.testing.Project;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A fit goes on from a checkpoint only if that is provably its own run's, or if it is told to. */
@Timeout(180)
class ResumeTest {
    private static final List<Integer> FROM_THE_START = List.of(1, 2, 3, 4);
    private static final List<Integer> RESUMED = List.of(3, 4);
    private static final AtomicInteger STEPS = new AtomicInteger();
    private static volatile double factor;

    @TempDir
    Path folder;

    /** Depends on something that no checkpoint records. */
    public record Scaled() implements Layer {
        @Override
        public Tensor forward(Forward pass, Tensor input) {
            return input.multiply(factor);
        }
    }

    public record Twice(Layer inner) implements Layer {
        @Override
        public Tensor forward(Forward pass, Tensor input) {
            return inner.forward(pass, input).multiply(2);
        }
    }

    private static Dataset<Row> rows(String x) {
        return Sparks.spark().range(0, 32, 1, 1).selectExpr(x + " / 16D AS features", x + " / 8D AS label");
    }

    private static Dataset<Row> rows() {
        return rows("id");
    }

    private NetworkEstimator estimator() {
        return new NetworkEstimator()
                .setNetwork(Layers.dense(1, 1))
                .setLoss("squared")
                .setLearningRate(0.05)
                .setEpochs(4)
                .setBatchSize(8)
                .setCheckpointPath(folder.toString());
    }

    private static Loss towards(double scale) {
        return (output, target) -> error(output, target.multiply(Math.signum(scale)));
    }

    private static Tensor error(Tensor output, Tensor target) {
        return Loss.squared().of(output, target);
    }

    /** Leaves the checkpoints of the first two epochs. */
    private List<Path> interrupt(NetworkEstimator estimator) throws IOException {
        estimator.setListener(epoch -> {
            if (epoch.number() == 3) {
                throw new IllegalStateException("enough");
            }
        });
        assertThatThrownBy(() -> estimator.fit(rows())).hasMessage("enough");
        return checkpoints();
    }

    private List<Path> checkpoints() throws IOException {
        try (Stream<Path> files = Files.walk(folder)) {
            return files.filter(file -> file.toString().endsWith(".zip"))
                    .sorted()
                    .toList();
        }
    }

    /** The epochs that a fit runs. It must end with the weights of one that has no checkpoints. */
    private static List<Integer> epochs(NetworkEstimator estimator, Dataset<Row> data) {
        List<Integer> epochs = new CopyOnWriteArrayList<>();
        double[] weights = weights(
                estimator.setListener(epoch -> epochs.add(epoch.number())).fit(data));
        estimator.setListener(_ -> {}).setCheckpointPath("").setResumeFrom("");
        assertThat(weights).containsExactly(weights(estimator.fit(data)), within(1e-6));
        return epochs;
    }

    @Test
    void theSameCustomCodeResumesAndNoOtherDoes() throws IOException {
        Layer network = new Twice(Layers.dense(1, 1));
        List<Path> left = interrupt(estimator().setNetwork(network).setLoss(towards(1)));
        for (Loss other : List.<Loss>of(
                towards(-1), (output, target) -> output.subtract(target).abs())) {
            assertThat(epochs(estimator().setNetwork(network).setLoss(other), rows()))
                    .isEqualTo(FROM_THE_START);
        }
        assertThat(checkpoints()).hasSize(2).isEqualTo(left);
        assertThat(epochs(estimator().setNetwork(network).setLoss(towards(1)), rows()))
                .isEqualTo(RESUMED);
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void codeThatReadsTheOutsideWorldIsNeverTakenForTheSame() throws IOException {
        Loss property = (output, target) -> error(output, target.multiply(Integer.getInteger("scale", 1)));
        for (NetworkEstimator estimator : List.of(
                estimator().setLoss((output, target) -> error(output, target.multiply(factor))),
                estimator().setLoss(property),
                estimator().setNetwork(Layers.sequential(new Scaled(), Layers.dense(1, 1))))) {
            factor = 1;
            List<Path> left = interrupt(estimator);
            factor = -1;
            assertThat(epochs(estimator, rows())).isEqualTo(FROM_THE_START);
            assertThat(checkpoints()).isEqualTo(left);
        }
    }

    @Test
    void theOrderOfTheRowsMattersAndTheirPartitioningDoesNot() throws IOException {
        interrupt(estimator());
        assertThat(epochs(estimator(), rows("(31 - id)"))).isEqualTo(FROM_THE_START);
        assertThat(epochs(estimator(), rows().where("features < 1").union(rows().where("features >= 1"))))
                .isEqualTo(RESUMED);
    }

    @Test
    void aFitResumesFromItsOwnCheckpointsWhateverItsCode() {
        STEPS.set(0);
        Loss cutOff = (output, target) -> {
            if (STEPS.incrementAndGet() == 11) {
                throw new UncheckedIOException(new IOException("a disk failed"));
            }
            return error(output, target);
        };
        assertThat(epochs(estimator().setLoss(cutOff), rows())).isEqualTo(FROM_THE_START);
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void aFitKeepsItsProgressWhenItsRowsComeBackInAnotherOrder() {
        RunName first = new RunName("order1", "fit", "rows");
        RunName second = new RunName("order2", "fit", "rows");
        assertThat(second.isSameRun(first.folder())).isTrue();
        String mixed = second.after(first.folder()).folder();
        assertThat(first.isSameRun(mixed)).isTrue();
        assertThat(new RunName("order2", "later", "rows").isSameRun(mixed)).isFalse();
        assertThat(new RunName("order3", "fit", "others").isSameRun(mixed)).isFalse();
    }

    /**
     * Copies a stored run of {@link #estimator}. Version 0.1.0 wrote "squared", and "custom" with {@code towards(1)}. Version
     * 0.2.0 wrote "proven".
     */
    private Path released(String name) throws IOException {
        Path from = Project.root().resolve("spark-ml/src/test/resources/formats/run-1-" + name);
        try (Stream<Path> files = Files.walk(from)) {
            for (Path file : files.skip(1).toList()) {
                Files.copy(file, folder.resolve(from.relativize(file)));
            }
        }
        return checkpoints().getFirst().getParent();
    }

    @Test
    void aReleasedRunThatProvesItsRowsResumesByItself() throws IOException {
        assertThat(released("proven")).isDirectory();
        assertThat(epochs(estimator(), rows())).isEqualTo(RESUMED);
    }

    @Test
    void aReleasedRunDoesNotProveItsRowsAndResumesOnlyWhenNamed() throws IOException {
        Path run = released("squared");
        List<Path> left = checkpoints();
        assertThat(epochs(estimator(), rows("(31 - id)"))).isEqualTo(FROM_THE_START);
        assertThat(epochs(estimator().setResumeFrom(run.toString()), rows())).isEqualTo(RESUMED);
        assertThat(checkpoints()).isEqualTo(left);
    }

    @Test
    void aReleasedRunWithACustomLossIsKeptAndResumesOnlyWhenNamed() throws IOException {
        Path run = released("custom");
        List<Path> left = checkpoints();
        assertThat(epochs(estimator().setLoss(towards(-1)), rows())).isEqualTo(FROM_THE_START);
        assertThat(epochs(estimator().setLoss(towards(1)).setResumeFrom(run.toString()), rows()))
                .isEqualTo(RESUMED);
        assertThat(checkpoints()).isEqualTo(left);

        String file = left.getLast().toString();
        refuses(estimator().setResumeFrom(folder.toString()), "holds no step-N.zip");
        refuses(estimator().setResumeFrom(file).setOptimizer("sgd"), "another kind of optimizer");
        refuses(estimator().setResumeFrom(file).setEpochs(2), "has made 8 steps");
    }

    private static void refuses(NetworkEstimator estimator, String words) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> estimator.fit(rows()))
                .withMessageContaining(words);
    }
}
