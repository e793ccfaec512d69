package io.chagres.benchmarks.train;

import io.chagres.benchmarks.Median;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.nn.Layers;
import io.chagres.tensor.nn.Loss;
import io.chagres.tensor.nn.Model;
import io.chagres.tensor.nn.Optimizer;
import io.chagres.tensor.nn.Trainer;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** A {@code Worker} whose argument is the optimizer. It trains for as many seconds as each line says. */
public final class Step {
    private Step() {}

    public static void main(String[] arguments) {
        Optimizer optimizer = arguments[0].equals("sgd") ? Optimizer.sgd(1e-5, 0.9) : Optimizer.adamW(1e-5);
        Tensor x = Tensor.uniform(DType.FLOAT32, new SplittableRandom(1), 128, 784);
        Tensor y = Tensor.arange(DType.INT64, 0, 128, 1).remainder(10);
        try (Model model = Model.create(
                        Layers.sequential(Layers.dense(784, 256), Layers.relu(), Layers.dense(256, 10)), 1);
                Trainer trainer = Trainer.open(model, Loss.crossEntropy(), optimizer, 1)) {
            for (String line = IO.readln(); line != null; line = IO.readln()) {
                List<Long> times = new ArrayList<>();
                double loss = 0;
                long end = System.nanoTime() + (long) (Double.parseDouble(line) * 1e9);
                for (long began = System.nanoTime(); began - end < 0; began = System.nanoTime()) {
                    loss = trainer.step(x, y);
                    times.add(System.nanoTime() - began);
                }
                System.out.println("time " + Median.of(times) / 1e3 + " " + loss);
            }
        }
    }
}
