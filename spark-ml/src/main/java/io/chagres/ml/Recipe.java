package io.chagres.ml;

import io.chagres.tensor.nn.Layers;
import io.chagres.tensor.nn.Optimizer;
import io.chagres.tensor.nn.Schedule;
import java.io.Serializable;

/** The parameters that decide which weights come out. Its text is part of the names of stored checkpoints, so it must not change. */
record Recipe(
        String network,
        String loss,
        String lossOptions,
        String optimizer,
        double learningRate,
        double momentum,
        double weightDecay,
        double clipNorm,
        String schedule,
        int epochs,
        int batchSize,
        int patience,
        long seed)
        implements Serializable {

    static Recipe of(NetworkEstimator from) {
        String network = from.getOrDefault(from.network());
        int[] shape = from.get(from.featureShape()).getOrElse(() -> new int[0]);
        return new Recipe(
                shape.length == 0 ? network : Layers.describe(Layers.shaped(Layers.parse(network), shape)),
                from.getOrDefault(from.loss()),
                Objective.options(from).toString(),
                from.getOrDefault(from.optimizer()),
                (double) from.getOrDefault(from.learningRate()),
                (double) from.getOrDefault(from.momentum()),
                (double) from.getOrDefault(from.weightDecay()),
                (double) from.getOrDefault(from.clipNorm()),
                from.getOrDefault(from.schedule()),
                (int) from.getOrDefault(from.epochs()),
                (int) from.getOrDefault(from.batchSize()),
                (int) from.getOrDefault(from.patience()),
                (long) from.getOrDefault(from.seed()));
    }

    Optimizer optimizerFor(long steps) {
        Optimizer rule = optimizer.equals("sgd")
                ? Optimizer.sgd(learningRate, momentum)
                : Optimizer.adamW(learningRate, momentum, 0.999);
        return rule.withWeightDecay(weightDecay)
                .withClipping(clipNorm > 0 ? clipNorm : Double.POSITIVE_INFINITY)
                .withSchedule(schedule.equals("cosine") ? Schedule.cosine(steps) : Schedule.constant());
    }
}
