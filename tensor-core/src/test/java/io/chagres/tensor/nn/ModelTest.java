package io.chagres.tensor.nn;

import static io.chagres.tensor.DType.FLOAT32;
import static io.chagres.tensor.nn.Layers.dense;
import static io.chagres.tensor.nn.Layers.dropout;
import static io.chagres.tensor.nn.Layers.sequential;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.io.Safetensors;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ModelTest {
    private static final Tensor X = Tensor.normal(FLOAT32, new SplittableRandom(1), 16, 4);
    private static final Tensor Y = X.sum(1).tanh();

    @TempDir
    private Path folder;

    public record Residual(double gain, Layer first, List<Layer> rest) implements Layer {
        @Override
        public List<Weight> weights() {
            return List.of(Weight.filled("gate", gain));
        }

        @Override
        public Tensor forward(Forward pass, Tensor x) {
            Tensor inner = rest.getFirst().forward(pass, first.forward(pass, x).relu());
            return x.add(inner.multiply(pass.weight(this, "gate")));
        }
    }

    private static Layer network() {
        Layer tied = dense(4, 4);
        return sequential(new Residual(0.5, tied, List.of(tied)), dropout(0.25), dense(4, 1));
    }

    @Test
    void aUsersLayerWithTiedWeightsTrainsAndReloads() {
        Path file = folder.resolve("model.safetensors");
        try (Model model = Model.create(network(), 1);
                Trainer trainer = Trainer.open(model, Loss.squared(), Optimizer.adamW(0.01), 1)) {
            double before = Loss.squared().of(model.predict(X), Y).mean().item();
            IntStream.range(0, 200).forEach(_ -> trainer.step(X, Y));
            assertThat(Loss.squared().of(model.predict(X), Y).mean().item()).isLessThan(before / 4);
            model.save(file);

            assertThat(Safetensors.metadata(file))
                    .containsEntry("chagres.format", "1")
                    .containsEntry(
                            "chagres.network",
                            "sequential([" + Residual.class.getName()
                                    + "(0.5, dense(4, 4, true), [@0.first]), dropout(0.25), dense(4, 1, true)])");
            try (Model loaded = Model.load(file)) {
                assertThat(loaded.weights().keySet())
                        .containsExactly(
                                "0.gate",
                                "0.first.weight",
                                "0.first.bias",
                                "0.rest.0.weight",
                                "0.rest.0.bias",
                                "2.weight",
                                "2.bias");
                assertThat(loaded.weights().get("0.first.bias"))
                        .isSameAs(loaded.weights().get("0.rest.0.bias"));
                assertThat(loaded.predict(X).toFloatArray())
                        .isEqualTo(model.predict(X).toFloatArray());
            }
        }
    }

    @Test
    void aResumedRunEndsWhereAnUndisturbedOneDoes() {
        Path file = folder.resolve("checkpoint.safetensors");
        try (Model whole = Model.create(network(), 1);
                Trainer first = Trainer.open(whole, Loss.squared(), Optimizer.adamW(0.01), 7);
                Model resumed = Model.create(network(), 2);
                Trainer second = Trainer.open(resumed, Loss.squared(), Optimizer.adamW(0.01), 7);
                Trainer other = Trainer.open(resumed, Loss.squared(), Optimizer.sgd(0.01, 0.9), 7)) {
            IntStream.range(0, 5).forEach(_ -> first.step(X, Y));
            first.save(file);
            second.restore(file);
            IntStream.range(0, 5).forEach(_ -> assertThat(second.step(X, Y)).isEqualTo(first.step(X, Y)));
            assertThat(resumed.flat.toFloatArray()).isEqualTo(whole.flat.toFloatArray());
            assertThatThrownBy(() -> other.restore(file)).hasMessageContaining("another kind of optimizer");
            assertThat(List.of(second.steps(), other.steps())).containsExactly(10L, 0L);
        }
    }

    @Test
    void tenThousandStepsHoldWhatTwoDo() {
        try (Budget budget = Budget.root().child("training", 1 << 20);
                Scope scope = Scope.open(budget);
                Model model = Model.create(network(), 1);
                Trainer trainer = Trainer.open(model, Loss.absolute(), Optimizer.adamW(1e-3), 1)) {
            IntStream.range(0, 2).forEach(_ -> trainer.step(X, Y));
            long live = budget.live();
            IntStream.range(2, 10_000).forEach(_ -> trainer.step(X, Y));
            assertThat(budget.live()).isPositive().isEqualTo(live);
        }
    }

    @Test
    void twoHundredThreadsGetOnePredictionWithNoHistoryAndNoDropout() {
        try (Model model = Model.create(network(), 1)) {
            Tensor expected = model.predict(X);
            assertThat(expected.requiresGrad()).isFalse();
            CompletableFuture<Void> start = new CompletableFuture<>();
            List<CompletableFuture<float[]>> threads = IntStream.range(0, 200)
                    .mapToObj(_ -> CompletableFuture.supplyAsync(
                            () -> {
                                start.join();
                                try (Scope scope = Scope.open()) {
                                    return model.predict(X).toFloatArray();
                                }
                            },
                            work -> Thread.ofPlatform().start(work)))
                    .toList();
            start.complete(null);
            threads.forEach(thread -> assertThat(thread.join()).isEqualTo(expected.toFloatArray()));
        }
    }

    @Test
    void dropoutZeroesItsShareAndKeepsTheMean() {
        Layer layer = dropout(0.25);
        Tensor kept = layer.forward(
                new Forward(new Structure(layer), List.of(), new SplittableRandom(1), null),
                Tensor.ones(FLOAT32, 40_000));
        assertThat(kept.countNonzero().item()).isBetween(29_500.0, 30_500.0);
        assertThat(kept.mean().item()).isBetween(0.98, 1.02);
    }

    @Test
    void weightsThatDoNotFitAreAllNamed() {
        Map<String, Tensor> given =
                new HashMap<>(Map.of("0.weight", Tensor.zeros(FLOAT32, 4, 2), "fc.bias", Tensor.zeros(FLOAT32, 2)));
        assertThatThrownBy(() -> Model.of(sequential(dense(4, 2)), given))
                .hasMessage(
                        "the weights do not fit the network: 0.weight is [4, 2] and must be [2, 4]; missing are [0.bias]; extra are [fc.bias]");
        Path file = folder.resolve("weights.safetensors");
        Safetensors.write(file, given);
        assertThatThrownBy(() -> Model.load(file))
                .isInstanceOf(UncheckedIOException.class)
                .hasMessageContaining("Model.of");
        Safetensors.write(file, given, Map.of("chagres.format", "2", "chagres.network", "relu()"));
        assertThatThrownBy(() -> Model.load(file)).hasMessageContaining("its format is 2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            dense(4, 2)             | has ')' where it needs ','
            dense(4, 2.5, true)     | has '2.5' where it needs a number of the type int
            dense(0, 2, true)       | its sizes [0, 2] must be above 0
            spline(3)                 | has 'spline' where it needs a layer
            java.lang.Thread()      | must be a record that implements Layer
            sequential([relu(), @5] | has '5' where it needs the name of an earlier layer
            sequential([relu()      | ends where it needs ','
            relu() relu()           | where it needs the end
            """)
    void aBadDescriptionIsRefused(String description, String message) {
        assertThatThrownBy(() -> Layers.parse(description))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(message);
    }

    @Test
    void aBadBatchIsNamedAndChangesNothing() {
        try (Model model = Model.create(dense(4, 3), 1);
                Trainer trainer = Trainer.open(model, Loss.crossEntropy(), Optimizer.sgd(0.1, 0), 1)) {
            float[] before = model.flat.toFloatArray();
            Tensor zeros = Tensor.zeros(FLOAT32, 16);
            for (double label : new double[] {-1, 3, 0.5, Double.NaN}) {
                assertThatThrownBy(() -> trainer.step(X, zeros.add(label)))
                        .hasMessage("crossEntropy: the label " + label + " is not a whole number from 0 to 2");
            }
            assertThatThrownBy(() -> trainer.step(X.narrow(1, 0, 3), zeros))
                    .hasMessageContainingAll("takes 4 values", "[16, 3]");
            assertThatThrownBy(() -> trainer.step(X, zeros.narrow(0, 0, 2)))
                    .hasMessageContaining("same number of rows");
            assertThatThrownBy(() -> trainer.step(X.divide(0), zeros))
                    .isInstanceOf(ArithmeticException.class)
                    .hasMessageContaining("diverged: at step 1");
            assertThat(model.flat.toFloatArray()).isEqualTo(before);
        }
    }
}
