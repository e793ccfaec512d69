package io.chagres.tensor.nn;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.Budget;
import io.chagres.memory.BudgetExceededException;
import io.chagres.memory.Scope;
import io.chagres.memory.internal.Faults;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.nio.file.Path;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Fails the k-th allocation, for every k. */
class FailedAllocationTest {
    private static final Layer NETWORK = Layers.sequential(
            Layers.embedding(7, 4),
            Layers.flatten(),
            Layers.dense(12, 8),
            Layers.layerNorm(8),
            Layers.gelu(),
            Layers.dropout(0.25),
            Layers.dense(8, 3));

    private final Budget budget = Budget.root().child("faults", 64 << 20);
    private final Scope scope = Scope.open(budget);
    private final Tensor x = Tensor.uniform(DType.FLOAT32, new SplittableRandom(1), 5, 3)
            .multiply(7)
            .astype(DType.INT64);
    private final Tensor y = Tensor.of(new long[] {0, 1, 2, 1, 0}, 5);

    @AfterEach
    void nothingIsLeft() {
        scope.close();
        budget.close();
    }

    /** Returns how many allocations the work has. */
    private int failEach(Runnable work, IntConsumer afterFailure) {
        for (int k = 1; ; k++) {
            long live = budget.live();
            AtomicInteger left = new AtomicInteger(k);
            try (Faults faults = Faults.inject(() -> left.decrementAndGet() == 0)) {
                work.run();
                assertThat(left).as("allocation %d failed unseen", k).hasPositiveValue();
                return k - 1;
            } catch (BudgetExceededException e) {
                assertThat(budget.live()).as("after allocation %d", k).isEqualTo(live);
            }
            afterFailure.accept(k);
        }
    }

    private static List<float[]> weights(Model model) {
        try (Scope temporary = Scope.open()) {
            return model.weights().values().stream().map(Tensor::toFloatArray).toList();
        }
    }

    @Test
    void aFailedStepLeaksNothingAndTheNextIsAsIfItHadNotHappened() {
        for (Optimizer optimizer : List.of(Optimizer.adamW(0.01).withClipping(0.1), Optimizer.sgd(0.1, 0.9))) {
            try (Model model = Model.create(NETWORK, 1);
                    Model twin = Model.create(NETWORK, 1);
                    Trainer trainer = Trainer.open(model, Loss.crossEntropy(), optimizer, 1);
                    Trainer undisturbed = Trainer.open(twin, Loss.crossEntropy(), optimizer, 1)) {
                int allocations = failEach(() -> trainer.step(x, y), k -> {
                    assertThat(trainer.step(x, y)).as("after allocation %d", k).isEqualTo(undisturbed.step(x, y));
                    assertThat(weights(model)).usingRecursiveComparison().isEqualTo(weights(twin));
                });
                assertThat(allocations).isGreaterThan(30);
            }
        }
    }

    @Test
    void norDoesOneOnSparseRows() {
        Layer network = Layers.sequential(Layers.dense(9, 4), Layers.dense(4, 3));
        Batch batch = Batch.of(SparseRows.of(
                        9, new int[] {0, 1, 2, 3, 4, 4}, new int[] {7, 1, 7, 3}, new float[] {2, -1, 1, 3}))
                .withTargets(y);
        List<Loss> loss = List.of(Loss.crossEntropy());
        Optimizer optimizer = Optimizer.adamW(0.01).withClipping(0.1);
        try (Model model = Model.create(network, 1);
                Model twin = Model.create(network, 1);
                Trainer trainer = Trainer.openSparse(model, loss, optimizer, 1, batch);
                Trainer undisturbed = Trainer.openSparse(twin, loss, optimizer, 1, batch)) {
            int allocations = failEach(
                    () -> trainer.step(batch),
                    k -> assertThat(trainer.step(batch))
                            .as("after allocation %d", k)
                            .isEqualTo(undisturbed.step(batch)));
            assertThat(allocations).isGreaterThan(10);
        }
    }

    @Test
    void neitherDoesMakingSavingOrLoadingAModelAndItsTrainer(@TempDir Path folder) {
        Path file = folder.resolve("checkpoint");
        int allocations = failEach(
                () -> {
                    try (Model model = Model.create(NETWORK, 1);
                            Trainer trainer = Trainer.open(model, Loss.crossEntropy(), Optimizer.adamW(0.01), 1)) {
                        trainer.save(file);
                        trainer.restore(file);
                        model.save(file);
                        Model.load(file).close();
                    }
                },
                _ -> assertThat(folder.toFile().list()).isSubsetOf("checkpoint"));
        assertThat(allocations).isGreaterThan(10);
    }

    /** Float64 never takes the fused loops, and the larger layer is updated by several threads. */
    @ParameterizedTest
    @ValueSource(ints = {3, 1 << 17})
    void aFailedUpdateWritesNothing(int inputs) {
        Layer network = Layers.dense(inputs, 2);
        for (Optimizer optimizer : List.of(
                Optimizer.adamW(0.01).withClipping(3),
                Optimizer.sgd(0.1, 0.9).withWeightDecay(0.1).withClipping(3))) {
            try (Model model = Model.create(network, 1, DType.FLOAT64);
                    Model twin = Model.create(network, 1, DType.FLOAT64);
                    Trainer trainer = Trainer.open(model, Loss.squared(), optimizer, 1);
                    Trainer undisturbed = Trainer.open(twin, Loss.squared(), optimizer, 1)) {
                for (double size : new double[] {5, 1e200}) {
                    Tensor gradient = Tensor.full(DType.FLOAT64, size);
                    trainer.gradient().copyFrom(gradient);
                    undisturbed.gradient().copyFrom(gradient);
                    assertThat(failEach(trainer::update, _ -> {})).isPositive();
                    undisturbed.update();
                    assertThat(model.flat.notEqual(twin.flat).countNonzero().getLong())
                            .isZero();
                }
            }
        }
    }

    @Test
    void failingToSetOrRestoreWeightsOfAnotherTypeChangesNone(@TempDir Path folder) {
        Path file = folder.resolve("checkpoint");
        try (Model model = Model.create(NETWORK, 1);
                Model wide = Model.create(NETWORK, 2, DType.FLOAT64);
                Trainer trainer = Trainer.open(model, Loss.crossEntropy(), Optimizer.adamW(0.01), 1);
                Trainer other = Trainer.open(wide, Loss.crossEntropy(), Optimizer.adamW(0.01), 1)) {
            other.step(x, y);
            other.save(file);
            other.step(x, y);
            for (Runnable change :
                    List.<Runnable>of(() -> trainer.restore(file), () -> model.setWeights(wide.weights()))) {
                float[] before = model.flat.toFloatArray();
                failEach(change, _ -> assertThat(model.flat.toFloatArray()).isEqualTo(before));
                assertThat(model.flat.toFloatArray()).isNotEqualTo(before);
            }
        }
    }
}
