package io.chagres.ml.internal.train;

import io.chagres.tensor.nn.Optimizer;
import io.chagres.tensor.nn.Schedule;
import java.io.Serializable;

/** The parameters that decide which weights come out. Its text is part of the names of stored checkpoints, so it must not change. */
public record Recipe(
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

    Optimizer optimizerFor(long steps) {
        Optimizer rule = optimizer.equals("sgd")
                ? Optimizer.sgd(learningRate, momentum)
                : Optimizer.adamW(learningRate, momentum, 0.999);
        return rule.withWeightDecay(weightDecay)
                .withClipping(clipNorm > 0 ? clipNorm : Double.POSITIVE_INFINITY)
                .withSchedule(schedule.equals("cosine") ? Schedule.cosine(steps) : Schedule.constant());
    }
}
