package io.chagres.tensor.nn;

import static io.chagres.tensor.DType.FLOAT32;
import static io.chagres.tensor.nn.Layers.branches;
import static io.chagres.tensor.nn.Layers.concat;
import static io.chagres.tensor.nn.Layers.dense;
import static io.chagres.tensor.nn.Layers.dropout;
import static io.chagres.tensor.nn.Layers.flatten;
import static io.chagres.tensor.nn.Layers.frozen;
import static io.chagres.tensor.nn.Layers.reshape;
import static io.chagres.tensor.nn.Layers.sequential;
import static io.chagres.tensor.nn.Layers.shaped;
import static io.chagres.tensor.nn.Layers.tanh;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.within;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.tensor.Tensor;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A trainer for sparse rows postpones updates, and must end where one that makes them all does. */
@Timeout(120)
class SparseTrainingTest {
    private static final int WIDTH = 301;
    private static final int ROWS = 5;
    private static final Layer NETWORK = sequential(dense(WIDTH, 3), tanh(), dense(3, 1));
    private static final Optimizer ADAM = Optimizer.adamW(0.003).withWeightDecay(0);
    private static final List<Loss> LOSS = List.of(Loss.squared());

    /** Some of the rows of a step. Low columns are common, high ones come hundreds of steps apart, and one row is empty. */
    private static Batch batch(int width, long step, int from, int to) {
        SplittableRandom random = new SplittableRandom(step);
        int[] columns = random.doubles(3L * ROWS)
                .mapToInt(draw -> (int) Math.pow(width, draw * draw))
                .toArray();
        double[] values = random.doubles(3L * ROWS, -1, 2).toArray();
        int[] starts = {0, 3, 3, 9, 12, 15};
        return Batch.of(SparseRows.of(
                        width,
                        IntStream.rangeClosed(from, to)
                                .map(row -> starts[row] - starts[from])
                                .toArray(),
                        Arrays.copyOfRange(columns, starts[from], starts[to]),
                        Arrays.copyOfRange(values, starts[from], starts[to])))
                .withTargets(Tensor.uniform(FLOAT32, random, ROWS).narrow(0, from, to - from));
    }

    private static Trainer sparse(Model model, List<Loss> loss, Optimizer optimizer, int width) {
        return Trainer.openSparse(model, loss, optimizer, 1, batch(width, 0, 0, 1));
    }

    /** In every fiftieth step no row counts. */
    private static void train(Trainer trainer, int until) {
        while (trainer.steps() < until) {
            try (Scope step = Scope.open()) {
                Batch batch = batch(WIDTH, trainer.steps(), 0, ROWS);
                trainer.step(trainer.steps() % 50 == 7 ? batch.withWeights(Tensor.zeros(FLOAT32, ROWS)) : batch);
            }
        }
    }

    private static double[] weights(Model model) {
        return model.weights().values().stream()
                .flatMapToDouble(weight -> Arrays.stream(weight.toDoubleArray()))
                .toArray();
    }

    private static void requireSameEnd(Layer network, List<Loss> loss, Optimizer optimizer, int steps) {
        try (Model model = Model.create(network, 1);
                Model twin = Model.create(network, 1);
                Trainer eager = Trainer.open(twin, loss, optimizer, 1)) {
            try (Trainer lazy = sparse(model, loss, optimizer, WIDTH)) {
                train(lazy, steps);
            }
            train(eager, steps);
            assertThat(weights(model)).containsExactly(weights(twin), within(2e-5));
        }
    }

    @Test
    void everyOptimizerEndsWhereItDoesWithAllUpdatesMade() {
        requireSameEnd(NETWORK, LOSS, ADAM, 1200);
        requireSameEnd(NETWORK, LOSS, Optimizer.sgd(0.01, 0.9), 600);
        for (Optimizer optimizer : List.of(
                Optimizer.adamW(0.003).withWeightDecay(0.1).withSchedule(Schedule.cosine(130)),
                Optimizer.adamW(0.003, 0.99, 0.9).withClipping(0.1),
                Optimizer.adamW(0.003, 0, 0.99),
                Optimizer.adamW(0.003, 0.5, 0),
                Optimizer.sgd(0.01, 0).withWeightDecay(0.1),
                Optimizer.sgd(0.01, 0.9).withWeightDecay(0.1).withClipping(0.1))) {
            requireSameEnd(NETWORK, LOSS, optimizer, 150);
        }
    }

    @Test
    void soDoesAdamWhereGradientsAreAsSmallAsItsEpsilon() {
        Loss tiny = (prediction, target) -> prediction.subtract(target).square().multiply(1e-6);
        requireSameEnd(NETWORK, List.of(tiny), ADAM, 400);
    }

    @Test
    void soDoLayersThatAreSeveralOrAloneOrTiedOrFrozen() {
        Layer tied = dense(WIDTH, 2);
        for (Layer network : List.of(
                dense(WIDTH, 1, false),
                sequential(concat(1, dense(WIDTH, 2), sequential(dropout(0.3), dense(WIDTH, 1))), dense(3, 1)),
                sequential(branches(tied, tied), Layers.add(Layers.input(0, 1)), dense(2, 1)),
                sequential(frozen(dense(WIDTH, 2)), dense(2, 1)))) {
            requireSameEnd(network, LOSS, ADAM, 40);
        }
    }

    @Test
    void soDoesALargeEmbeddingWhoseStateIsNeverAllocated() {
        Layer network = sequential(Layers.embedding(30_011, 3), flatten(), dense(6, 1));
        IntFunction<Batch> batches = step -> Batch.of(Tensor.of(new long[] {step % 7, 30_010, step * 997L, 5}, 2, 2))
                .withTargets(Tensor.of(new float[] {step % 2, -1}));
        try (Model model = Model.create(network, 1);
                Model twin = Model.create(network, 1);
                Trainer eager = Trainer.open(twin, LOSS, ADAM, 1)) {
            try (Budget budget = Budget.root().child("embedding", 600_000);
                    Scope small = Scope.open(budget);
                    Trainer lazy = Trainer.openSparse(model, LOSS, ADAM, 1, batches.apply(0))) {
                IntStream.range(0, 30).mapToObj(batches).forEach(lazy::step);
            }
            IntStream.range(0, 30).mapToObj(batches).forEach(eager::step);
            assertThat(model.flat.subtract(twin.flat).abs().max().item()).isLessThan(1e-5);
        }
    }

    @Test
    void theModelIsUpToDateWheneverItIsUsedAndKeepsWhatItIsGiven() {
        try (Model model = Model.create(NETWORK, 1);
                Model twin = Model.create(NETWORK, 1);
                Model other = Model.create(NETWORK, 2);
                Trainer lazy = sparse(model, LOSS, ADAM, WIDTH);
                Trainer eager = Trainer.open(twin, LOSS, ADAM, 1)) {
            Tensor ones = Tensor.ones(FLOAT32, 1, WIDTH);
            List.of(lazy, eager).forEach(trainer -> train(trainer, 30));
            assertThat(model.predict(ones).item()).isCloseTo(twin.predict(ones).item(), within(1e-5));
            List.of(lazy, eager).forEach(trainer -> train(trainer, 40));
            List.of(model, twin).forEach(one -> one.setWeights(other.weights()));
            List.of(lazy, eager).forEach(trainer -> train(trainer, 60));
            assertThat(weights(model)).containsExactly(weights(twin), within(1e-5));
        }
    }

    @Test
    void aCheckpointGoesOnWithTheSameBitsAndInEitherKindOfTrainer(@TempDir Path folder) {
        Path file = folder.resolve("checkpoint");
        try (Model model = Model.create(NETWORK, 1);
                Model twin = Model.create(NETWORK, 2);
                Trainer first = sparse(model, LOSS, ADAM, WIDTH)) {
            train(first, 30);
            first.save(file);
            train(first, 70);
            try (Trainer second = sparse(twin, LOSS, ADAM, WIDTH)) {
                train(second, 5);
                second.restore(file);
                train(second, 70);
            }
            assertThat(weights(twin)).containsExactly(weights(model));
            try (Trainer eager = Trainer.open(twin, LOSS, ADAM, 1)) {
                eager.restore(file);
                train(eager, 70);
            }
            assertThat(weights(twin)).containsExactly(weights(model), within(1e-5));
        }
    }

    @Test
    void ranksSumOnlyTheColumnsThatTheyHave() throws Exception {
        for (int width : new int[] {WIDTH, 300_007}) {
            Layer network = sequential(dense(width, 2), tanh(), dense(2, 1));
            AtomicLong largest = new AtomicLong();
            List<double[]> ends = Ranks.run(4, (rank, peers) -> {
                Peers metered = tensor -> {
                    largest.accumulateAndGet(tensor.size(), Math::max);
                    peers.sum(tensor);
                };
                try (Model model = Model.create(network, 1);
                        Trainer trainer = Trainer.openSparse(model, LOSS, ADAM, 1, batch(width, 0, 0, 1), metered)) {
                    for (int step = 0; step < 8; step++) {
                        Batch share = batch(width, step, rank, rank == 2 ? ROWS : rank + 1);
                        trainer.step(rank == 3 ? share.asStandIn() : share);
                    }
                    return weights(model);
                }
            });
            try (Model model = Model.create(network, 1);
                    Trainer trainer = Trainer.open(model, LOSS, ADAM, 1)) {
                IntStream.range(0, 8).forEach(step -> trainer.step(batch(width, step, 0, ROWS)));
                assertThat(Tensor.of(ends.getFirst())
                                .subtract(Tensor.of(weights(model)))
                                .abs()
                                .max()
                                .item())
                        .isLessThan(1e-5);
            }
            assertThat(ends).allMatch(end -> Arrays.equals(end, ends.getFirst()));
            assertThat(largest.get()).isLessThan(1000);
        }
    }

    @Test
    void aWideLayerNeedsNoMemoryForTheColumnsThatNoRowHas() {
        int width = 1 << 20;
        Layer network = shaped(sequential(reshape(-1), flatten(), dropout(0.1), dense(width, 2), dense(2, 1)), width);
        try (Model model = Model.create(network, 1);
                Budget budget = Budget.root().child("sparse", 1 << 20);
                Scope small = Scope.open(budget);
                Trainer trainer = sparse(model, LOSS, ADAM, width)) {
            double first = trainer.step(batch(width, 0, 0, ROWS));
            IntStream.range(0, 20).forEach(_ -> trainer.step(batch(width, 0, 0, ROWS)));
            assertThat(trainer.step(batch(width, 0, 0, ROWS))).isLessThan(first);
        }
    }

    @Test
    void whatNeedsTheWholeGradientIsRefused() {
        try (Model model = Model.create(NETWORK, 1)) {
            Loss penalized = (prediction, _) -> {
                Map<String, Tensor> weights = model.weights();
                return prediction.add(weights.values().iterator().next().sum());
            };
            try (Trainer trainer = sparse(model, List.of(penalized), ADAM, WIDTH)) {
                assertThatIllegalStateException().isThrownBy(trainer::gradient).withMessageContaining("Trainer.open");
                assertThatIllegalStateException().isThrownBy(() -> train(trainer, 1));
                assertThatIllegalArgumentException()
                        .isThrownBy(() -> trainer.step(Tensor.ones(FLOAT32, 1, WIDTH), Tensor.ones(FLOAT32, 1)))
                        .withMessageContaining("opened for sparse rows");
            }
        }
    }
}
