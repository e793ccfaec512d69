package io.chagres.benchmarks.tensor;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.io.Npy;
import io.chagres.tensor.nn.Layers;
import io.chagres.tensor.nn.Loss;
import io.chagres.tensor.nn.Model;
import io.chagres.tensor.nn.Optimizer;
import io.chagres.tensor.nn.Trainer;
import java.nio.file.Path;

/** Our side of the cases in {@code cold.py}. It reads its input, and prints the milliseconds of one task and a result. */
final class ColdSide {
    private ColdSide() {}

    public static void main(String[] arguments) {
        Tensor x = Npy.read(Path.of(arguments[1]));
        switch (arguments[0]) {
            case "mix" -> mix(x);
            case "steps" -> steps(x);
            case "tiny" -> tiny(x);
            default -> throw new IllegalArgumentException("there is no task " + arguments[0]);
        }
    }

    private static void report(long nanos, double result) {
        System.out.println((double) nanos / 1e6 + " " + result);
    }

    private static void mix(Tensor x) {
        long start = System.nanoTime();
        Tensor powers = x.exp();
        Tensor[] results = {
            powers,
            x.subtract(powers),
            x.multiply(2.5),
            x.mean(0),
            x.tanh(),
            powers.log(),
            x.softmax(1),
            x.std(1),
            x.argmax(1),
            x.greater(0.5),
            x.cos(),
            x.astype(DType.FLOAT64)
        };
        long nanos = System.nanoTime() - start;
        double total = 0;
        for (Tensor result : results) {
            total += Math.log(result.astype(DType.FLOAT64).abs().sum().item());
        }
        report(nanos, total);
    }

    /** The learning rate is so small that both sides end with the loss of a network that guesses. */
    private static void steps(Tensor x) {
        Tensor batch = x.narrow(0, 0, 128).narrow(1, 0, 784).multiply(0.001);
        Tensor labels = Tensor.arange(DType.INT64, 0, 128, 1).remainder(10);
        try (Model model = Model.create(
                        Layers.sequential(Layers.dense(784, 256), Layers.relu(), Layers.dense(256, 10)), 1);
                Trainer trainer = Trainer.open(model, Loss.crossEntropy(), Optimizer.adamW(1e-5), 1)) {
            double loss = 0;
            long start = System.nanoTime();
            for (int step = 0; step < 100; step++) {
                loss = trainer.step(batch, labels);
            }
            report(System.nanoTime() - start, loss);
        }
    }

    private static void tiny(Tensor x) {
        Tensor pull = x.select(0, 0).narrow(0, 0, 3).copy();
        Tensor position = x.select(0, 1).narrow(0, 0, 3).copy();
        long start = System.nanoTime();
        for (int step = 0; step < 5_000_000; step++) {
            position = position.multiply(0.5).add(pull);
        }
        report(System.nanoTime() - start, position.sum().item());
    }
}
