package io.chagres.ml;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.chagres.ml.internal.models.ModelBytes;
import io.chagres.ml.internal.train.BestEpoch;
import io.chagres.tensor.nn.Layers;
import io.chagres.tensor.nn.Loss;
import io.chagres.tensor.nn.Model;
import io.chagres.tensor.nn.Optimizer;
import io.chagres.tensor.nn.Trainer;
import io.chagres.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.spark.ml.linalg.Vector;
import org.junit.jupiter.api.Test;

/** Files that releases wrote, each of one dense layer. Neither the files nor the numbers may ever change. */
class ReleasedFormatsTest {
    private static final Path FOLDER = Project.root().resolve("spark-ml/src/test/resources/formats");

    @Test
    void aCheckpointOfFormat1() throws IOException {
        BestEpoch best = new BestEpoch();
        try (Model model = Model.create(Layers.dense(2, 1), 99);
                Trainer trainer = Trainer.open(model, Loss.squared(), Optimizer.adamW(0.1), 1)) {
            best.restore(Files.readAllBytes(FOLDER.resolve("checkpoint-1.zip")), trainer);
            assertThat(trainer.steps()).isEqualTo(1);
            assertThat(Sparks.weights(model)).containsExactly(new double[] {2.1, -2.9, 1.1}, within(1e-5));
        }
        assertThat(best.epoch).isEqualTo(2);
        assertThat(best.loss).isEqualTo(0.125);
        try (Model saved = ModelBytes.load(best.model, "the best model", Model::load)) {
            assertThat(Sparks.weights(saved)).containsExactly(2, -3, 1);
        }
    }

    @Test
    void aSavedEstimatorOfFormat1() {
        Sparks.spark();
        NetworkEstimator estimator =
                NetworkEstimator.load(FOLDER.resolve("estimator-1").toString());
        var data = Sparks.spark().sql("select array(10D, 1D) as features, 1D as label");
        assertThatThrownBy(() -> estimator.fit(data)).hasMessageContaining("Call setLoss");
        assertThat(estimator.getOrDefault(estimator.epochs())).isEqualTo(4);
        assertThat(Sparks.weights(estimator.setLoss(Loss.squared()).fit(data))).hasSize(3);
    }

    /** Version 0.2.0 wrote it. */
    @Test
    void aSavedEstimatorWithALossAsText() {
        var data = Sparks.spark()
                .sql(
                        "select id / 8D as a, array(id % 2, 1D) as b, id % 2 as label, 1D + id as w from range(0, 8, 1, 1)");
        NetworkEstimator estimator =
                NetworkEstimator.load(FOLDER.resolve("estimator-1-text").toString());
        assertThat(Sparks.weights(estimator.fit(data)))
                .containsExactly(new double[] {-0.019350, 0.481061, 0.424872, -0.183243}, within(1e-5));
    }

    /** Version 0.2.0 wrote it. */
    @Test
    void aSavedClassifierWithTwoInputs() {
        var data = Sparks.spark().sql("select 0.5D as a, array(1D, 1D) as b");
        var row = NetworkModel.load(FOLDER.resolve("model-1-inputs").toString())
                .transform(data)
                .first();
        assertThat(row.<Vector>getAs("chance").toArray())
                .containsExactly(new double[] {0.431602, 0.568398}, within(1e-5));
        assertThat(row.<Double>getAs("prediction")).isEqualTo(1);
    }

    @Test
    void aSavedModelOfFormat1() {
        var data = Sparks.spark().sql("select array(10D, 1D) as point");
        NetworkModel model = NetworkModel.load(FOLDER.resolve("model-1").toString());
        var row = model.transform(data).first();
        assertThat(row.<Double>getAs("answer")).isEqualTo(18);
        assertThat(row.<Vector>getAs("rawPrediction").toArray()).containsExactly(18);
    }
}
