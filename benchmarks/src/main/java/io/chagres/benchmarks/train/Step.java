package io.chagres.benchmarks.train;

import static io.chagres.tensor.nn.Layers.dense;
import static io.chagres.tensor.nn.Layers.relu;
import static io.chagres.tensor.nn.Layers.sequential;

import io.chagres.benchmarks.Median;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.nn.Layer;
import io.chagres.tensor.nn.Layers;
import io.chagres.tensor.nn.Loss;
import io.chagres.tensor.nn.Model;
import io.chagres.tensor.nn.Optimizer;
import io.chagres.tensor.nn.Trainer;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** A {@code Worker} whose arguments are the network and the optimizer. It trains for as many seconds as each line says. */
public final class Step {
    private Step() {}

    /** A network of ten classes, and the shape of its batch. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record Case(Layer network, long... shape) {}

    private static Case named(String network) {
        return switch (network) {
            case "dense" -> new Case(sequential(dense(784, 256), relu(), dense(256, 10)), 128, 784);
            case "cnn" ->
                new Case(
                        sequential(
                                Layers.conv2d(1, 32, 3, 1, 1),
                                relu(),
                                Layers.maxPool2d(2),
                                Layers.conv2d(32, 64, 3, 1, 1),
                                relu(),
                                Layers.maxPool2d(2),
                                Layers.flatten(),
                                dense(64 * 7 * 7, 128),
                                relu(),
                                dense(128, 10)),
                        128,
                        1,
                        28,
                        28);
            case "transformer" -> encoder(0.1);
            case "transformer-plain" -> encoder(0);
            case "lstm" -> new Case(sequential(Layers.lstm(64, 128).withLastOnly(true), dense(128, 10)), 64, 50, 64);
            default -> throw new IllegalArgumentException("there is no network " + network);
        };
    }

    private static Case encoder(double dropout) {
        Layer encoder = Layers.transformerEncoder(
                Layers.transformerEncoderLayer(128, 4, 512).withDropout(dropout), 2);
        return new Case(sequential(encoder, Layers.mean(1), dense(128, 10)), 32, 64, 128);
    }

    public static void main(String[] arguments) {
        Case chosen = named(arguments[0]);
        Optimizer optimizer = arguments[1].equals("sgd") ? Optimizer.sgd(1e-5, 0.9) : Optimizer.adamW(1e-5);
        Tensor x = Tensor.uniform(DType.FLOAT32, new SplittableRandom(1), chosen.shape);
        Tensor y = Tensor.arange(DType.INT64, 0, x.size(0), 1).remainder(10);
        try (Model model = Model.create(chosen.network, 1);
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
