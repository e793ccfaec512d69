package io.chagres.ml.internal.train;

import java.util.Map;

/**
 * What rank 0 tells the driver after an epoch.
 *
 * @param training the trainer's report on the training rows
 * @param validation its report on the validation rows; empty if there are none
 */
public record EpochReport(
        int number, double rowsPerSecond, Map<String, Double> training, Map<String, Double> validation) {}
