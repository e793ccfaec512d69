package io.chagres.ml.internal.train;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The driver's log of training. It has the estimator's name, which is the one that users configure. */
final class TrainingLog {
    static final Logger LOG = LoggerFactory.getLogger("io.chagres.ml.NetworkEstimator");

    private TrainingLog() {}
}
