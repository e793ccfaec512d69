package io.chagres.ml.internal.train;

import java.util.List;
import java.util.OptionalLong;

/**
 * The estimator's parameters for one call of {@code fit}. An empty path or column name means none.
 *
 * @param ranks 0 leaves the choice to {@link Training}
 * @param rowMemory empty for the default, which follows from the executors' memory
 */
public record FitSettings(
        Recipe recipe,
        Objective objective,
        Columns columns,
        int ranks,
        OptionalLong rowMemory,
        String initialWeights,
        String checkpointPath,
        int checkpointInterval,
        String resumeFrom) {
    /** The names of the columns that training reads. */
    public record Columns(List<String> features, String label, String weight, String validationIndicator) {}
}
