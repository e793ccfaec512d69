package io.chagres.memory.internal;

import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Makes chosen allocations fail, for the tests and the soak. No setting reaches it. Any thread may call. */
public final class Faults implements AutoCloseable {
    private static volatile @Nullable BooleanSupplier rule;

    private Faults() {}

    /** Until the result is closed, every thread's charges are refused whenever {@code refuses} says so. */
    public static Faults inject(BooleanSupplier refuses) {
        rule = refuses;
        return new Faults();
    }

    static boolean refuses() {
        BooleanSupplier current = rule;
        return current != null && current.getAsBoolean();
    }

    @Override
    public void close() {
        rule = null;
    }
}
