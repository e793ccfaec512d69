package io.chagres.tensor.nn;

import static io.chagres.tensor.DType.FLOAT32;
import static io.chagres.tensor.DType.FLOAT64;
import static io.chagres.tensor.nn.Layers.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.tensor.Blas;
import io.chagres.tensor.CustomOperation;
import io.chagres.tensor.DType;
import io.chagres.tensor.Gradients;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.layers.Linear;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What {@link LayersTest} cannot take from PyTorch. */
class NetworksTest {
    private static final Optimizer SGD = Optimizer.sgd(0.1, 0.5);
    private final SplittableRandom random = new SplittableRandom(3);

    private Tensor numbers(long... shape) {
        return Tensor.normal(FLOAT64, random, shape);
    }

    private static double[] gradient(Layer network, Loss loss, Batch batch) {
        try (Model model = Model.create(network, 1, FLOAT64);
                Trainer trainer = Trainer.open(model, loss, SGD, 1)) {
            trainer.differentiate(batch);
            return trainer.gradient().toDoubleArray();
        }
    }

    private void refuses(Layer layer, long[] shape, String... words) {
        try (Model model = Model.create(sequential(tanh(), layer), 1)) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> model.predict(numbers(shape)))
                    .withMessageContainingAll(words)
                    .withMessageContainingAll(Arrays.toString(shape), "at '1' in the network");
        }
    }

    @Test
    void aWrongShapeNamesTheLayerAndBothShapes() {
        refuses(conv2d(3, 4, 3, 1, 0), new long[] {2, 1, 5, 5}, "conv(3, 4, [3, 3]", "[rows, 3, height, width]");
        refuses(conv1d(3, 4, 3, 1, 0).withDilation(4), new long[] {2, 3, 8}, "conv: ", "at least [9]");
        refuses(maxPool2d(2), new long[] {2, 9}, "pool: ", "[rows, channels, height, width]");
        refuses(batchNorm(4), new long[] {2, 3}, "batchNorm: ", "[rows, 4, ...]");
        refuses(rmsNorm(4), new long[] {2, 3}, "rmsNorm: ", "[2, 4]");
        refuses(dense(4, 1), new long[] {2, 3}, "dense(4, 1, true)", "[2, 4]");
        refuses(multiheadAttention(4, 2), new long[] {2, 4}, "attention: ", "[rows, positions, 4]");
        refuses(transformerEncoderLayer(4, 2, 3), new long[] {2, 5, 3}, "transformerEncoderLayer: ", "positions, 4]");
        refuses(lstm(4, 2), new long[] {2, 0, 4}, "recurrent: ", "[rows, positions, 4]");
        refuses(reshape(2, -1), new long[] {2, 5}, "reshape: ", "[2, -1]");
        refuses(residual(dense(3, 1)), new long[] {2, 3}, "residual: ", "[2, 1]");
        refuses(concat(1, input(0), reshape(1, 3)), new long[] {2, 3}, "concat: ", "[2, 1, 3]");
        refuses(input(1), new long[] {2, 3}, "input: ", "[1]");
    }

    @Test
    void noRowsGiveNoRows() {
        Layer network = sequential(
                conv2d(1, 4, 2, 1, 0),
                batchNorm(4),
                maxPool2d(2),
                reshape(-1, 4),
                transformerEncoderLayer(4, 2, 3),
                gru(4, 3));
        try (Model model = Model.create(network, 1)) {
            assertThat(model.predict(numbers(0, 1, 5, 5)).shape()).containsExactly(0, 4, 3);
        }
    }

    @Test
    void aQueryThatSeesNoKeyAttendsToNothing() {
        Batch batch = Batch.of(numbers(2, 3, 4), Tensor.ones(DType.BOOL, 2, 3)).withTargets(numbers(2, 3, 4));
        double[] found = gradient(multiheadAttention(4, 2), Loss.squared(), batch);
        assertThat(Arrays.copyOf(found, found.length - 4)).containsOnly(new double[] {0}, within(0.0));
    }

    /** A step's masks depend only on its seed, so differences of the loss see the same ones as its gradient. */
    @Test
    void theGradientThroughDropoutIsThatOfItsMasks() {
        Layer network = sequential(
                transformerEncoderLayer(4, 2, 5).withDropout(0.3).withGelu(true),
                gru(4, 3).withLayers(2).withDropout(0.3));
        Batch batch = Batch.of(numbers(2, 37, 4)).withTargets(numbers(2, 37, 3));
        try (Model model = Model.create(network, 1, FLOAT64);
                Trainer trainer = Trainer.open(model, Loss.squared(), SGD, 1)) {
            trainer.differentiate(batch);
            Tensor direction = numbers(model.flat.size());
            double expected = trainer.gradient().vecdot(direction).item();
            model.flat.addInPlace(direction.multiply(1e-6));
            double above = trainer.differentiate(batch);
            model.flat.subtractInPlace(direction.multiply(2e-6));
            assertThat((above - trainer.differentiate(batch)) / 2e-6).isCloseTo(expected, within(1e-7));
        }
    }

    @Test
    void threadsChangeNoBit() {
        Layer network = sequential(
                conv2d(3, 32, 3, 1, 1),
                batchNorm(32),
                relu(),
                maxPool2d(2),
                reshape(32, 64),
                transformerEncoderLayer(64, 4, 256),
                lstm(64, 32).withLastOnly(true));
        Batch batch = Batch.of(numbers(40, 3, 16, 16)).withTargets(numbers(40, 32));
        assertThat(gradient(network, Loss.squared(), batch))
                .isEqualTo(Blas.withThreads(1, () -> gradient(network, Loss.squared(), batch)));
    }

    @Test
    void aLargeDenseLayerIsCutIntoBlocksThatAddUp() {
        for (int[] sizes : new int[][] {{1031, 67, 259}, {67, 259, 1031}}) {
            Tensor x = numbers(sizes[0], sizes[1]).withGrad();
            Tensor w = numbers(sizes[2], sizes[1]).withGrad();
            Tensor b = numbers(sizes[2]).withGrad();
            Gradients fused = Linear.of(x, w, b).sin().sum().backward();
            Gradients plain = x.matmul(w.matrixTranspose()).add(b).sin().sum().backward();
            Stream.of(x, w, b)
                    .forEach(leaf -> assertThat(fused.of(leaf)
                                    .subtract(plain.of(leaf))
                                    .abs()
                                    .max()
                                    .item())
                            .isLessThan(1e-9));
        }
    }

    @Test
    void sparseRowsGiveWhatTheirMatrixDoes() {
        SparseRows rows =
                SparseRows.of(9, new int[] {0, 3, 3, 4}, new int[] {7, 1, 7, 0}, new double[] {2, -1, 0.5, 3});
        Tensor target = numbers(3, 2);
        for (Layer network : List.of(
                dense(9, 2),
                sequential(sigmoid(), dense(9, 2)),
                sequential(concat(1, dense(9, 3, false), input(0)), dense(12, 2)))) {
            assertThat(gradient(network, Loss.squared(), Batch.of(rows).withTargets(target)))
                    .containsExactly(
                            gradient(
                                    network,
                                    Loss.squared(),
                                    Batch.of(rows.toDense()).withTargets(target)),
                            within(1e-12));
        }
        assertThatIllegalArgumentException()
                .isThrownBy(() -> SparseRows.of(2, new int[] {0, 1}, new int[] {2}, new float[] {1}))
                .withMessageContaining("column 2");
    }

    @Test
    void sparseRowsAreNeverMadeDenseForADenseLayer() {
        int[] starts = IntStream.rangeClosed(0, 1000).toArray();
        SparseRows rows = SparseRows.of(1 << 18, starts, Arrays.copyOf(starts, 1000), new float[1000]);
        try (Model model = Model.create(sequential(input(0), dense(1 << 18, 1)), 1);
                Scope small = Scope.open(Budget.root().child("sparse", 8 << 20));
                Trainer trainer = Trainer.open(model, Loss.squared(), SGD, 1)) {
            assertThat(trainer.step(Batch.of(rows).withTargets(Tensor.ones(FLOAT32, 1000))))
                    .isCloseTo(1, within(0.01));
        }
    }

    @Test
    void aWeightOfTwoIsTheRowTwice() {
        Tensor x = numbers(4, 3, 2);
        Tensor labels = Tensor.of(new long[] {0, 1, -1, 2, 2, 2, 1, -1, -1, 0, 0, 1}, 4, 3);
        Tensor repeats = Tensor.of(new long[] {2, 0, 1, 3});
        for (Loss loss : List.of(new CrossEntropy().withClassWeights(1, 5, 2).withIgnoredIndex(-1), (Loss)
                (p, t) -> p.sum(-1).subtract(t).square())) {
            assertThat(gradient(
                            dense(2, 3), loss, Batch.of(x).withTargets(labels).withWeights(repeats)))
                    .containsExactly(
                            gradient(
                                    dense(2, 3),
                                    loss,
                                    Batch.of(x.repeat(repeats, 0)).withTargets(labels.repeat(repeats, 0))),
                            within(1e-12));
        }
        assertThatIllegalArgumentException()
                .isThrownBy(() -> gradient(
                        dense(2, 3),
                        (p, _) -> p.mean(),
                        Batch.of(x).withTargets(labels).withWeights(repeats)))
                .withMessageContaining("values for each row");
    }

    /** Counts the rows that it has seen in training. */
    public record Tally() implements Layer {
        @Override
        public List<Weight> weights() {
            return List.of(Weight.filled("rows", 0).asState());
        }

        @Override
        public Tensor forward(Forward pass, Tensor input) {
            pass.update(this, "rows", pass.weight(this, "rows").add(input.size(0)));
            return input;
        }
    }

    @Test
    void aLossAsTextMayEndInItsMeanThoughRowsHaveWeights() {
        Batch batch = Batch.of(numbers(3, 4)).withTargets(numbers(3, 2)).withWeights(Tensor.of(new double[] {1, 0, 3}));
        Loss mean = Loss.parse("e = subtract(prediction, target); s = square(e); m = mean(s, 0); loss = real(m)");
        assertThat(gradient(dense(4, 2), mean, batch))
                .containsExactly(gradient(dense(4, 2), Loss.squared(), batch), within(1e-12));
    }

    @Test
    void stateChangesOnlyInAStepThatSucceedsAndNeverWhenFrozen() {
        Layer twice = new Tally();
        Layer network = sequential(twice, frozen(sequential(new Tally(), batchNorm(2))), dense(2, 1), twice);
        try (Model model = Model.create(parse(describe(network)), 1);
                Trainer trainer = Trainer.open(model, Loss.squared(), SGD, 1)) {
            trainer.step(numbers(5, 2), numbers(5));
            assertThatThrownBy(() -> trainer.step(numbers(5, 2).divide(0), numbers(5)))
                    .isInstanceOf(ArithmeticException.class);
            Tensor _ = model.predict(numbers(5, 2));
            assertThat(Stream.of("0.rows", "1.0.rows", "1.1.num_batches_tracked", "1.1.running_mean")
                            .map(model.weights()::get)
                            .map(state -> Objects.requireNonNull(state).sum().item()))
                    .containsExactly(10.0, 0.0, 0.0, 0.0);
            assertThat(trainer.gradient().size()).isEqualTo(3);
        }
    }

    @Test
    void aCustomOperationSuppliesItsGradient() {
        CustomOperation roundedProduct = new CustomOperation() {
            @Override
            public Tensor forward(List<Tensor> inputs) {
                return inputs.get(0).multiply(inputs.get(1)).round();
            }

            @Override
            public List<Tensor> backward(Tensor gradient, List<Tensor> inputs, Tensor result) {
                return List.of(gradient.multiply(inputs.get(1)), gradient.multiply(inputs.get(0)));
            }
        };
        Tensor x = Tensor.of(new double[] {1.2, 2.9}).withGrad();
        Tensor product = roundedProduct.apply(Tensor.of(new double[] {2, 3}), x);
        assertThat(product.toDoubleArray()).containsExactly(2, 9);
        assertThat(product.square().sum().backward().of(x).toDoubleArray()).containsExactly(8, 54);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> roundedProduct.apply(numbers(3, 2), x).sum().backward())
                .withMessageContaining("[3, 2] for input 1, which is [2]");
    }

    private static Map<String, Double> report(Metrics metrics, Loss loss, Batch batch) {
        try (Model model = Model.create(input(0), 1);
                Trainer trainer = Trainer.open(model, loss, SGD, 1)) {
            trainer.evaluate(batch, metrics);
            return trainer.report(metrics);
        }
    }

    @Test
    void metricsAreWeightedAndLeaveOutIgnoredTargets() {
        Tensor scores = Tensor.of(new double[] {-2, 0.5, -0.1, 3});
        Tensor labels = Tensor.of(new double[] {0, 0, 1, 1});
        Batch batch = Batch.of(scores).withTargets(labels).withWeights(Tensor.of(new double[] {1, 3, 1, 3}));
        assertThat(report(Metrics.ofBinary(), Loss.binaryCrossEntropy(), batch))
                .containsEntry("accuracy", 0.5)
                .containsEntry("auc", 13.0 / 16);
        assertThat(report(Metrics.ofValues(), Loss.squared(), batch).get("rmse"))
                .isCloseTo(Math.sqrt((4 + 0.75 + 1.21 + 12) / 8), within(1e-12));
        Batch classes = Batch.of(Tensor.stack(List.of(scores.multiply(-1), scores), 1))
                .withTargets(Tensor.of(new long[] {0, 7, 1, 1}));
        assertThat(report(Metrics.ofClasses(), new CrossEntropy().withIgnoredIndex(7), classes))
                .containsEntry("accuracy", 2.0 / 3)
                .containsEntry("auc", 1.0);
    }

    @Test
    void aLossAsTextLinesRowsUpAndNamesWhatIsWrong() {
        Loss loss = Loss.parse(
                "\uFEFFfirst = select(prediction, 1, 0)\r\n e=subtract( first,target ) ;\n\nloss = pow(e, 2);");
        assertThat(loss.of(Tensor.of(new float[] {1, 9, 2, 9}, 2, 2), Tensor.of(new float[] {4, 4}, 2, 1))
                        .toDoubleArray())
                .containsExactly(9, 4);
        Map.of(
                        "a = exit(target)",
                        "the functions are",
                        "a = add(target, b)",
                        "'b' is neither",
                        "a = add(target)",
                        "2 values",
                        "a + b",
                        "must look like",
                        "",
                        "one or more")
                .forEach((text, words) -> assertThatIllegalArgumentException()
                        .isThrownBy(() -> Loss.parse(text))
                        .withMessageContaining(words));
    }
}
