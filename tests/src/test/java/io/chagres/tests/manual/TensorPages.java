package io.chagres.tests.manual;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.io.Npy;
import io.chagres.tensor.io.Safetensors;
import io.chagres.tensor.linalg.Linalg;
import io.chagres.tensor.nn.Forward;
import io.chagres.tensor.nn.Layer;
import io.chagres.tensor.nn.Layers;
import io.chagres.tensor.nn.Loss;
import io.chagres.tensor.nn.Model;
import io.chagres.tensor.nn.Optimizer;
import io.chagres.tensor.nn.Trainer;
import io.chagres.tensor.nn.Weight;
import java.nio.file.Path;
import java.util.List;
import java.util.SplittableRandom;

/** The docs' fragments on tensors and training, word for word, with what they take as given. */
@SuppressWarnings({"UnusedVariable", "MissingOverride"}) // The docs are brief.
public final class TensorPages {
    private TensorPages() {}

    public record Gated(int size, Layer inner) implements Layer {
        public List<Weight> weights() {
            return List.of(Weight.filled("gate", 0.5, size));
        }

        public Tensor forward(Forward pass, Tensor x) {
            return x.add(inner.forward(pass, x).multiply(pass.weight(this, "gate")));
        }
    }

    public record Residual(Layer inner) implements Layer {
        public Tensor forward(Forward pass, Tensor x) {
            return x.add(inner.forward(pass, x).relu());
        }
    }

    static void main() {
        Tensor images = Tensor.uniform(DType.FLOAT32, new SplittableRandom(1), 256, 784);
        Npy.write(Path.of("x.npy"), images);
        train(images, images.narrow(1, 0, 10).argmax(1));
        files();
        iterate(Tensor.of(new double[] {3, 0, 0, 1}, 2, 2), Tensor.ones(DType.FLOAT64, 2));
        assertThat(Npy.read(Path.of("p.npy")).shape()).containsExactly(256, 256);
        assertThat(Npy.read(Path.of("y.npy")).shape()).containsExactly(128, 10);
        fuse(Tensor.of(new float[] {1, -2}, 2), Tensor.of(new float[] {3, 4}, 2));
        descend(images, Tensor.ones(DType.FLOAT32, 256, 10));
        try (Model model = Model.create(new Gated(1, new Residual(Layers.relu())), 1)) {
            assertThat(model.predict(Tensor.ones(DType.FLOAT32, 1, 1)).item()).isEqualTo(2);
        }
        TrainingPages.run();
        System.out.println("done");
    }

    private static void train(Tensor images, Tensor labels) {
        Layer network = Layers.sequential(Layers.dense(784, 256), Layers.relu(), Layers.dense(256, 10));
        try (Model model = Model.create(network, 1);
                Trainer trainer = Trainer.open(model, Loss.crossEntropy(), Optimizer.adamW(1e-3), 1)) {
            for (long row = 0; row + 128 <= images.size(0); row += 128) {
                double loss = trainer.step(images.narrow(0, row, 128), labels.narrow(0, row, 128));
            }
            model.save(Path.of("model.safetensors"));
        }
    }

    private static void files() {
        try (Scope scope = Scope.open()) {
            Tensor x = Npy.read(Path.of("x.npy"));
            Tensor w = Safetensors.read(Path.of("model.safetensors")).get("0.weight");
            Npy.write(Path.of("p.npy"), x.matmul(w.permute(1, 0)).relu().softmax(-1));
        }
        try (Scope scope = Scope.open()) {
            Tensor x = Npy.read(Path.of("x.npy"));
            Tensor w = Tensor.normal(DType.FLOAT32, new SplittableRandom(1), 10, x.size(-1));
            Npy.write(
                    Path.of("y.npy"),
                    x.narrow(0, 0, 128).matmul(w.permute(1, 0)).relu().softmax(-1));
        }
    }

    private static void fuse(Tensor a, Tensor b) {
        Tensor y = a.lazy().multiply(b).add(a).multiply(2).relu().evaluate();
        a.lazy().tanh().into(a);
        a.lazy().add(a.flip()).into(a);
        assertThat(y.toFloatArray()).containsExactly(8, 0);
        assertThat(a.getDouble(0)).isEqualTo(a.getDouble(1));
    }

    private static void iterate(Tensor a, Tensor start) {
        Tensor leading = Scope.iterate(start, 100, v -> {
            Tensor next = a.matmul(v);
            return next.divide(Linalg.vectorNorm(next));
        });
        assertThat(leading.toFloatArray()).containsExactly(1, 0);
    }

    private static void descend(Tensor x, Tensor y) {
        Tensor w = Tensor.zeros(DType.FLOAT32, 784, 10).withGrad();
        try (Scope step = Scope.open()) {
            Tensor error = x.matmul(w).subtract(y);
            Tensor gradient = error.multiply(error).sum().backward().of(w);
            w.detach().copyFrom(w.detach().subtract(gradient.multiply(0.01)));
        }
        assertThat(w.min().item()).isPositive();
    }
}
