package io.chagres.benchmarks.train;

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

/** Prints the median microseconds of a training step. Its arguments: the optimizer and the seconds to warm up and to measure. */
public final class Step {
    private Step() {}

    public static void main(String[] arguments) {
        Optimizer optimizer = arguments[0].equals("sgd") ? Optimizer.sgd(1e-5, 0.9) : Optimizer.adamW(1e-5);
        Tensor x = Tensor.uniform(DType.FLOAT32, new SplittableRandom(1), 128, 784);
        Tensor y = Tensor.arange(DType.INT64, 0, 128, 1).remainder(10);
        try (Model model = Model.create(
                        Layers.sequential(Layers.dense(784, 256), Layers.relu(), Layers.dense(256, 10)), 1);
                Trainer trainer = Trainer.open(model, Loss.crossEntropy(), optimizer, 1)) {
            List<Long> times = new ArrayList<>();
            for (int round = 0; round < 2; round++) {
                times.clear();
                long end = System.nanoTime() + (long) (Double.parseDouble(arguments[1]) * 1e9);
                for (long began = System.nanoTime(); began - end < 0; began = System.nanoTime()) {
                    trainer.step(x, y);
                    times.add(System.nanoTime() - began);
                }
            }
            System.out.println("figure step " + times.stream().sorted().toList().get(times.size() / 2) / 1e3);
        }
    }
}
