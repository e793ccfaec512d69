package io.chagres.shuffle.internal.entry;

import io.chagres.shuffle.internal.report.CountersAccumulator;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.shuffle.BaseShuffleHandle;

/**
 * Marks a shuffle as ours. It also hands out the application's secret, which therefore travels with the
 * tasks and never shows in the configuration, the UI or the event log.
 */
public final class ChagresHandle<K, V, C> extends BaseShuffleHandle<K, V, C> {
    private static final long serialVersionUID = 1L;

    private final byte[] secret;
    private final int directTypes;
    private final CountersAccumulator accumulator;

    public ChagresHandle(
            int shuffleId,
            ShuffleDependency<K, V, C> dependency,
            byte[] secret,
            int directTypes,
            CountersAccumulator accumulator) {
        super(shuffleId, dependency);
        this.secret = secret.clone();
        this.directTypes = directTypes;
        this.accumulator = accumulator;
    }

    public byte[] secret() {
        return secret.clone();
    }

    /** The types that its records may hold without the serializer. */
    public int directTypes() {
        return directTypes;
    }

    public CountersAccumulator accumulator() {
        return accumulator;
    }
}
