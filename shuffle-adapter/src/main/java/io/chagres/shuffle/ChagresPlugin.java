package io.chagres.shuffle;

import io.chagres.shuffle.internal.plugin.ChagresDriverPlugin;
import io.chagres.shuffle.internal.plugin.ChagresExecutorPlugin;
import io.chagres.shuffle.internal.report.BestEffort;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.SparkPlugin;
import org.jspecify.annotations.Nullable;

/**
 * A value for {@code spark.plugins}. It shows what {@link ChagresShuffleManager} does, in Spark's metrics and in a tab
 * of its UI. The shuffle works the same without it. Where a Spark lacks something that it needs, it warns and does
 * without.
 */
public final class ChagresPlugin implements SparkPlugin {
    private static final String PART = "its plugin";

    /** Called by Spark. */
    public ChagresPlugin() {}

    @Override
    public @Nullable DriverPlugin driverPlugin() {
        return BestEffort.get(PART, () -> new ChagresDriverPlugin());
    }

    @Override
    public @Nullable ExecutorPlugin executorPlugin() {
        return BestEffort.get(PART, () -> new ChagresExecutorPlugin());
    }
}
