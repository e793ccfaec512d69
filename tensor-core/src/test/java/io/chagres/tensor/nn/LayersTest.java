package io.chagres.tensor.nn;

import static io.chagres.tensor.nn.Layers.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Gradients;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.io.Npz;
import io.chagres.testing.Project;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Replays what native-build/reference/make-layers.py recorded with PyTorch. */
class LayersTest {
    private static final int SAMPLE = 101;

    record Case(String name, Layer network, List<Loss> losses) {
        @Override
        public String toString() {
            return name;
        }
    }

    private static Case of(String name, Layer network, Loss... losses) {
        return new Case(name, network, losses.length == 0 ? List.of(Loss.squared()) : List.of(losses));
    }

    private static Case pooled(String name, Layer pool) {
        return of(name, sequential(conv2d(2, 19, 1, 1, 0), relu(), pool));
    }

    /** Swaps the first two axes of the states that go into a recurrent layer and come out of it. */
    public record RowsFirst(Layer rnn) implements MultiLayer {
        @Override
        public List<Tensor> forward(Forward pass, List<Tensor> inputs) {
            return turned(pass.run(rnn, turned(inputs)));
        }

        private static List<Tensor> turned(List<Tensor> all) {
            return List.of(all.get(0), all.get(1).permute(1, 0, 2), all.get(2).permute(1, 0, 2));
        }
    }

    static Stream<Case> cases() {
        Loss squared = Loss.squared();
        return Stream.of(
                of("conv2d", conv2d(3, 19, 3, 1, 1)),
                of(
                        "conv2dOdd",
                        conv2d(6, 9, 1, 1, 0)
                                .withKernel(2, 3)
                                .withStride(2, 3)
                                .withPadding(3, 1)
                                .withDilation(3, 2)
                                .withGroups(3)
                                .withBias(false)),
                of("conv2dBands", conv2d(21, 2, 5, 1, 2)),
                of("depthwise", conv2d(19, 19, 3, 2, 1).withGroups(19)),
                of("conv1d", sequential(conv1d(4, 18, 4, 3, 2).withDilation(2).withGroups(2), conv1d(18, 3, 1, 1, 0))),
                pooled("maxPool2d", maxPool2d(2)),
                pooled(
                        "maxPool2dOdd",
                        maxPool2d(1).withKernel(3, 2).withStride(2, 1).withPadding(1)),
                pooled("avgPool2d", avgPool2d(3).withStride(2).withPadding(1)),
                pooled("adaptiveMaxPool2d", adaptiveMaxPool2d(3, 8)),
                pooled("adaptiveAvgPool2d", adaptiveAvgPool2d(4, 3)),
                of(
                        "pool1d",
                        sequential(
                                conv1d(2, 5, 1, 1, 0),
                                maxPool1d(3).withStride(2).withPadding(1),
                                avgPool1d(2),
                                adaptiveMaxPool1d(5),
                                adaptiveAvgPool1d(3))),
                of("batchNorm1d", sequential(dense(3, 19), batchNorm(19))),
                of(
                        "batchNorm2d",
                        sequential(
                                conv2d(2, 19, 2, 1, 0),
                                batchNorm(19).withEpsilon(1e-3).withMomentum(0.3),
                                tanh(),
                                flatten(),
                                dense(19 * 42, 2))),
                of("layerNorm", sequential(dense(3, 37), layerNorm(37))),
                of("rmsNorm", sequential(dense(3, 37), rmsNorm(37))),
                of("selfAttention", multiheadAttention(15, 3)),
                of("causalAttention", multiheadAttention(6, 2).withCausalMask(true)),
                of("crossAttention", multiheadAttention(6, 3)),
                of("encoderLayer", transformerEncoderLayer(10, 2, 21).withDropout(0)),
                of(
                        "encoder",
                        transformerEncoder(
                                transformerEncoderLayer(6, 3, 7)
                                        .withDropout(0)
                                        .withGelu(true)
                                        .withNormFirst(true)
                                        .withCausalMask(true),
                                2)),
                of("lstm", lstm(3, 19)),
                of("gru", gru(3, 19)),
                of(
                        "lstmStates",
                        new RowsFirst(
                                lstm(3, 5).withLayers(2).withBidirectional(true).withStates(true)),
                        squared,
                        squared,
                        squared),
                of("gruLast", gru(3, 5).withLayers(2).withBidirectional(true).withLastOnly(true)),
                of(
                        "branches",
                        sequential(
                                concat(-1, sequential(input(0), embedding(7, 3), flatten()), input(1)),
                                residual(frozen(sequential(dense(9, 9), tanh()))),
                                branches(dense(9, 3), dense(9, 2))),
                        Loss.crossEntropy(),
                        Loss.huber(0.7)),
                of(
                        "crossEntropy",
                        dense(4, 5),
                        new CrossEntropy()
                                .withClassWeights(1, 0.25, 3, 0, 2)
                                .withLabelSmoothing(0.2)
                                .withIgnoredIndex(-100)),
                of("binaryCrossEntropy", dense(4, 2), Loss.binaryCrossEntropy(1, 2.5, 0.1)));
    }

    private static final Map<String, Tensor> RECORDED =
            Npz.read(Project.root().resolve("tensor-core/src/test/resources/pytorch/layers.npz"));

    @ParameterizedTest
    @MethodSource("cases")
    void followsPyTorchInFloat64(Case one, @TempDir Path folder) {
        replay(one, DType.FLOAT64, 1e-10, folder.resolve("checkpoint"));
    }

    @ParameterizedTest
    @MethodSource("cases")
    void followsPyTorchInFloat32(Case one, @TempDir Path folder) {
        replay(one, DType.FLOAT32, 2e-4, folder.resolve("checkpoint"));
    }

    private static Map<String, Tensor> under(String prefix, String newPrefix, Map<String, Tensor> file, DType dtype) {
        Map<String, Tensor> found = new TreeMap<>();
        file.forEach((name, tensor) -> {
            if (name.startsWith(prefix)) {
                found.put(
                        newPrefix + name.substring(prefix.length()),
                        tensor.dtype().isFloating() ? tensor.astype(dtype) : tensor);
            }
        });
        return found;
    }

    /** Halfway, a new model and trainer take over from a checkpoint. */
    private static void replay(Case one, DType dtype, double tolerance, Path checkpoint) {
        try (Scope scope = Scope.open()) {
            Map<String, Tensor> file = under(one.name + "/", "", RECORDED, dtype);
            String part = one.network instanceof RowsFirst ? "rnn." : "";
            BiConsumer<String, Tensor> check = (key, actual) -> assertThat(sample(actual))
                    .as(key)
                    .containsExactly(Objects.requireNonNull(file.get(key), key).toDoubleArray(), within(tolerance));
            Tensor[] inputs = under("x", "", file, dtype).values().toArray(Tensor[]::new);
            Batch batch = Batch.of(inputs)
                    .withTargets(under("y", "", file, dtype).values().toArray(Tensor[]::new));
            Optimizer optimizer = Optimizer.sgd(0.02, 0.8);
            double[] losses = new double[50];
            try (Model model = Model.of(one.network, under("first/", part, file, dtype));
                    Trainer trainer = Trainer.open(model, one.losses, optimizer, 0)) {
                checkPrediction(model, inputs, check);
                trainer.differentiate(batch);
                check.accept("gradient", trainer.gradient());
                IntStream.range(0, 25).forEach(step -> losses[step] = trainer.step(batch));
                trainer.save(checkpoint);
            }
            try (Model model = Model.create(parse(describe(one.network)), 5, dtype);
                    Trainer trainer = Trainer.open(model, one.losses, optimizer, 0)) {
                trainer.restore(checkpoint);
                IntStream.range(25, 50).forEach(step -> losses[step] = trainer.step(batch));
                check.accept("losses", Tensor.of(losses));
                model.weights().forEach((name, weight) -> {
                    String key = name.substring(part.length());
                    check.accept("last/" + key, weight);
                    assertThat(weight.dtype())
                            .isEqualTo(Objects.requireNonNull(file.get("first/" + key))
                                    .dtype());
                });
            }
        }
    }

    private static void checkPrediction(Model model, Tensor[] inputs, BiConsumer<String, Tensor> check) {
        List<Tensor> plain = model.predict(Batch.of(inputs));
        IntStream.range(0, plain.size()).forEach(i -> check.accept("output" + i, plain.get(i)));
        Tensor[] tracked = Stream.of(inputs)
                .map(x -> x.dtype().isFloating() ? x.withGrad() : x)
                .toArray(Tensor[]::new);
        Gradients slopes = model.predict(Batch.of(tracked)).stream()
                .map(output -> output.sin().sum())
                .reduce(Tensor::add)
                .orElseThrow()
                .backward();
        for (int i = 0; i < tracked.length; i++) {
            if (tracked[i].requiresGrad()) {
                check.accept("slope" + i, slopes.of(tracked[i]));
            }
        }
    }

    private static double[] sample(Tensor values) {
        return values.detach()
                .reshape(-1)
                .slice(0, 0, Long.MAX_VALUE, 1 + values.size() / SAMPLE)
                .toDoubleArray();
    }
}
