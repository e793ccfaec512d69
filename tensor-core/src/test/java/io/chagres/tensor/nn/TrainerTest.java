package io.chagres.tensor.nn;

import static io.chagres.tensor.DType.FLOAT32;
import static io.chagres.tensor.nn.Layers.dense;
import static io.chagres.tensor.nn.Layers.sequential;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What reaches a weight's gradient, and what an update does with it. */
class TrainerTest {
    private static final Tensor ONE = Tensor.ones(FLOAT32, 1, 1);
    private static final Layer SOMETIMES = sequential(new TrajectoryTest.Sometimes(dense(1, 1)), dense(1, 1));

    private static Model times(double factor) {
        return Model.of(dense(1, 1, false), Map.of("weight", Tensor.full(FLOAT32, factor, 1, 1)));
    }

    private static double gradient(Model model, Loss loss) {
        try (Trainer trainer = Trainer.open(model, loss, Optimizer.sgd(0.1, 0), 1)) {
            trainer.differentiate(ONE, ONE);
            return trainer.gradient().item();
        }
    }

    @Test
    void aLossMayUseModelsAndWeights() {
        try (Model model = times(3);
                Model critic = times(5)) {
            assertThat(gradient(model, (p, _) -> critic.predict(p))).isEqualTo(5);
            assertThat(gradient(model, (p, _) -> model.predict(p))).isEqualTo(2 * 3);
            assertThat(gradient(model, (p, t) -> p.multiply(model.predict(t)))).isEqualTo(3);
            assertThat(gradient(
                            model, (p, _) -> p.add(model.weights().get("weight").square())))
                    .isEqualTo(1 + 2 * 3);
            assertThat(model.weights().get("weight").requiresGrad()).isFalse();
        }
    }

    /** Unscaled inputs give such logits at the first step. Through their probabilities, no gradient would come back. */
    @Test
    void aProbabilityThatRoundsToZeroStillLearns() {
        Tensor x = Tensor.of(new float[] {1000, -1000}, 2, 1);
        Tensor y = Tensor.of(new float[] {1, 1});
        BinaryCrossEntropy binary = Loss.binaryCrossEntropy(1, 2, 0);
        for (Layer after : List.of(Layers.sequential(), Layers.sequential(Layers.reshape(1, -1), Layers.flatten()))) {
            for (int outputs = 1; outputs <= 2; outputs++) {
                Layer squash = outputs == 1 ? Layers.sigmoid() : Layers.softmax();
                Layer network = Layers.sequential(Layers.dense(1, outputs), squash, after);
                assertThat(Layers.last(network)).isEqualTo(squash);
                Loss ofChances = outputs == 1 ? binary.fromProbabilities() : new CrossEntropy().fromProbabilities();
                try (Model model = Model.create(network, 1);
                        Model bare = Model.create(Layers.dense(1, outputs), 1);
                        Trainer trainer = Trainer.open(model, ofChances, Optimizer.sgd(1, 0), 1);
                        Trainer onLogits = Trainer.open(
                                bare, outputs == 1 ? binary : Loss.crossEntropy(), Optimizer.sgd(1, 0), 1)) {
                    assertThat(trainer.differentiate(x, y))
                            .isGreaterThan(100)
                            .isCloseTo(onLogits.differentiate(x, y), within(1e-3));
                    assertThat(trainer.gradient().toDoubleArray())
                            .containsExactly(onLogits.gradient().toDoubleArray(), within(1e-3));
                }
            }
        }
    }

    @Test
    void aGradientOfZeroIsStillAGradient() {
        try (Model model = times(2);
                Trainer trainer = Trainer.open(
                        model, (p, _) -> p.multiply(-0.0), Optimizer.sgd(0.5, 0).withWeightDecay(1), 1)) {
            trainer.step(ONE, ONE);
            assertThat(model.flat.item()).isEqualTo(1);
        }
    }

    @Test
    void ranksThatAddTheirGradientsSkipOnlyWhatNoneUsed() {
        try (Model model = Model.create(SOMETIMES, 1);
                Trainer trainer = Trainer.open(model, Loss.squared(), Optimizer.adamW(0.1), 1)) {
            Tensor weight = model.weights().get("0.inner.weight");
            double first = weight.item();
            trainer.differentiate(ONE, ONE);
            Tensor user = trainer.gradient().copy();
            trainer.clearGradient();
            Tensor idle = trainer.gradient().copy();

            trainer.differentiate(ONE.negative(), ONE);
            trainer.gradient().addInPlace(idle).divideInPlace(2);
            trainer.update();
            assertThat(weight.item()).isEqualTo(first);

            trainer.differentiate(ONE.negative(), ONE);
            trainer.gradient().addInPlace(user).divideInPlace(2);
            trainer.update();
            assertThat(Math.abs(weight.item() - first)).isCloseTo(0.1, within(0.002));
        }
    }

    @Test
    void aCheckpointRemembersWhichUpdatesAWeightMissed(@TempDir Path folder) {
        try (Model whole = Model.create(SOMETIMES, 1);
                Trainer first = Trainer.open(whole, Loss.squared(), Optimizer.adamW(0.1), 1);
                Model resumed = Model.create(SOMETIMES, 2);
                Trainer second = Trainer.open(resumed, Loss.squared(), Optimizer.adamW(0.1), 1)) {
            first.step(ONE.negative(), ONE);
            first.save(folder.resolve("checkpoint"));
            second.restore(folder.resolve("checkpoint"));
            first.step(ONE, ONE);
            second.step(ONE, ONE);
            assertThat(resumed.flat.toFloatArray()).isEqualTo(whole.flat.toFloatArray());
        }
    }

    @Test
    void aGradientWhoseSquareOverflowsIsClippedOrRefused() {
        Loss steep = (p, _) -> p.multiply(1e30);
        try (Model model = times(3);
                Trainer adam = Trainer.open(model, steep, Optimizer.adamW(0.1), 1);
                Trainer clipping =
                        Trainer.open(model, steep, Optimizer.sgd(1, 0).withClipping(2), 1)) {
            assertThatThrownBy(() -> adam.step(ONE, ONE)).hasMessageContainingAll("diverged", "square");
            clipping.step(ONE, ONE);
            assertThat(model.flat.item()).isEqualTo(1);
        }
    }

    @Test
    void aTargetMayDifferOnlyByAxesOfSizeOne() {
        Tensor input = Tensor.ones(FLOAT32, 5, 4, 2, 1);
        Map<Loss, long[]> wrong = Map.of(
                Loss.squared(),
                new long[] {5, 4, 3, 2},
                Loss.absolute(),
                new long[] {5, 24},
                Loss.binaryCrossEntropy(),
                new long[] {5, 2, 4, 3},
                Loss.crossEntropy(),
                new long[] {5, 2, 4},
                (p, t) -> p.subtract(t),
                new long[] {5, 3, 2, 4});
        try (Model model = Model.create(dense(1, 3), 1)) {
            wrong.forEach((loss, shape) -> {
                try (Trainer trainer = Trainer.open(model, loss, Optimizer.sgd(0.1, 0), 1)) {
                    assertThatThrownBy(() -> trainer.step(input, Tensor.zeros(FLOAT32, shape)))
                            .isInstanceOf(IllegalArgumentException.class)
                            .hasMessageContaining("[5, 4, 2, 3]");
                }
            });
        }
        Tensor column = Tensor.of(new float[] {1, 2}, 2, 1);
        assertThat(Loss.squared().of(column, Tensor.of(new float[] {1, 4})).toFloatArray())
                .containsExactly(0, 4);
    }

    @Test
    void aTargetIsNotRoundedToANarrowPrediction() {
        assertThat(Loss.squared()
                        .of(Tensor.ones(DType.UINT8, 1), Tensor.of(new double[] {2.5}))
                        .item())
                .isEqualTo(2.25);
        assertThat(Loss.absolute()
                        .of(Tensor.ones(DType.FLOAT16, 1), Tensor.of(new int[] {70_001}))
                        .item())
                .isEqualTo(70_000);
    }

    @Test
    void weightsMayBeSetFromEachOther() {
        try (Model model = Model.of(dense(1, 1), Map.of("weight", ONE, "bias", Tensor.full(FLOAT32, 2, 1)))) {
            Map<String, Tensor> own = model.weights();
            model.setWeights(Map.of(
                    "weight",
                    own.get("bias").reshape(1, 1),
                    "bias",
                    own.get("weight").reshape(1)));
            assertThat(model.flat.toFloatArray()).containsExactly(2, 1);
        }
    }
}
