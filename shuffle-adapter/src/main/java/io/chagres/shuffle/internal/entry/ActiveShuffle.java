package io.chagres.shuffle.internal.entry;

import io.chagres.shuffle.internal.report.Report;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What the plugin sees of this JVM's shuffle manager. Spark starts plugins first, so they cannot be handed it.
 *
 * @param whyStock why every shuffle is left to Spark, or null
 * @param engine gives null until a task has used Chagres
 */
public record ActiveShuffle(@Nullable String whyStock, Report report, Supplier<@Nullable Engine> engine) {
    private static final ActiveShuffle NONE = new ActiveShuffle(
            "spark.shuffle.manager is not io.chagres.shuffle.ChagresShuffleManager", new Report(), () -> null);

    private static volatile ActiveShuffle current = NONE;

    public static ActiveShuffle get() {
        return current;
    }

    /** Whether a shuffle manager, or the SQL extension without one, keeps a report. */
    @SuppressWarnings("ReferenceEquality")
    public boolean hasBegun() {
        return this != NONE;
    }

    /** For an application that has the SQL extension, and Spark's shuffle. */
    public static ActiveShuffle withoutManager() {
        return new ActiveShuffle(NONE.whyStock, new Report(), NONE.engine);
    }

    public void begin() {
        current = this;
    }

    @SuppressWarnings("ReferenceEquality") // A later context's manager may have begun already.
    public void end() {
        if (current == this) {
            current = NONE;
        }
    }
}
