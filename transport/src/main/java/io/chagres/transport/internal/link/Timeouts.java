package io.chagres.transport.internal.link;

import java.time.Duration;

/** Durations as nanoseconds that are safe to add to the clock. */
public final class Timeouts {
    private static final Duration LONGEST = Duration.ofNanos(Long.MAX_VALUE / 4);

    private Timeouts() {}

    public static long nanos(String operation, Duration timeout) {
        if (timeout.isNegative()) {
            throw new IllegalArgumentException(operation + ": the timeout " + timeout + " is negative");
        }
        return (timeout.compareTo(LONGEST) < 0 ? timeout : LONGEST).toNanos();
    }

    public static String describe(long nanos) {
        long millis = nanos / 1_000_000;
        return millis > 0 && millis % 1000 == 0 ? millis / 1000 + " s" : millis + " ms";
    }
}
