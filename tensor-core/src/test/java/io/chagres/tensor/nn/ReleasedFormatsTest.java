package io.chagres.tensor.nn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.testing.Project;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Files that releases wrote, and what they made of them. Neither the files nor the numbers may ever change. */
class ReleasedFormatsTest {
    private static final Path FOLDER = Project.root().resolve("tensor-core/src/test/resources/formats");

    /** Every built-in layer, one of them tied. */
    private static Layer network() {
        Layer tied = Layers.dense(4, 4, false);
        return Layers.sequential(
                Layers.embedding(5, 2),
                Layers.flatten(),
                Layers.dense(6, 4),
                Layers.layerNorm(4),
                Layers.gelu(),
                tied,
                Layers.tanh(),
                Layers.dropout(0.25),
                tied,
                Layers.sigmoid(),
                Layers.relu(),
                Layers.dense(4, 2));
    }

    private static void assertPredicts(Model model, double... expected) {
        assertThat(model.predict(Tensor.of(new long[] {4, 0, 2}, 1, 3)).toDoubleArray())
                .containsExactly(expected, within(1e-5));
    }

    @Test
    void aModelOfFormat1() {
        try (Model model = Model.load(FOLDER.resolve("model-1.safetensors"))) {
            assertThat(Layers.describe(model.network())).isEqualTo(Layers.describe(network()));
            assertPredicts(model, 0.613917, 0.263713);
        }
    }

    /** Version 0.2.0 wrote these, which together have every layer that it added. */
    @ParameterizedTest
    @CsvSource({
        "pictures, FLOAT32, 1.847317, 1.016982, 1.742850, 1.400445",
        "tokens, INT64, 0.567086, 0.432914, 0.546460, 0.453540",
        "series, FLOAT32, 0.358684, 0.226132, 0.346222, 0.227615"
    })
    void modelsOfFormat1WithLaterLayers(String name, DType type, double a, double b, double c, double d) {
        Tensor input = Tensor.of(new long[] {3, 1, 4, 1, 5, 2, 6, 0, 7, 2, 1, 6, 3, 3, 0, 0}, 2, 8);
        try (Model model = Model.load(FOLDER.resolve(name + "-1.safetensors"))) {
            assertThat(model.predict(input.astype(type)).toDoubleArray())
                    .containsExactly(new double[] {a, b, c, d}, within(1e-5));
        }
    }

    @Test
    void checkpointsOfFormat1() {
        assertResumes("adamw-1.safetensors", Optimizer.adamW(0.1), 0.739849, 0.127216);
        assertResumes("sgd-1.safetensors", Optimizer.sgd(0.1, 0.9), 0.675391, 0.502689);
    }

    /** One more update shows the weights, the optimizer's state and the step together. */
    private static void assertResumes(String file, Optimizer optimizer, double... expected) {
        try (Model model = Model.create(network(), 99);
                Trainer trainer = Trainer.open(model, Loss.squared(), optimizer, 1)) {
            trainer.restore(FOLDER.resolve(file));
            assertThat(trainer.steps()).isEqualTo(3);
            trainer.gradient().copyFrom(Tensor.full(DType.FLOAT32, 0.1));
            trainer.update();
            assertPredicts(model, expected);
        }
    }
}
