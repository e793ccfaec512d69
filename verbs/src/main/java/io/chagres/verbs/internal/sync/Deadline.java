package io.chagres.verbs.internal.sync;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** The end of a wait. A negative timeout is none, and a huge one is about 292 years. */
public record Deadline(long start, long nanos) {
    public static Deadline after(Duration timeout) {
        return new Deadline(System.nanoTime(), Math.max(0, TimeUnit.NANOSECONDS.convert(timeout)));
    }

    public long remainingNanos() {
        return nanos - (System.nanoTime() - start);
    }

    /** For C calls that take a positive {@code int}. */
    public int remainingMillis() {
        return Math.clamp(TimeUnit.NANOSECONDS.toMillis(remainingNanos()), 1, Integer.MAX_VALUE);
    }

    @Override
    public String toString() {
        return TimeUnit.NANOSECONDS.toMillis(nanos) + " ms";
    }
}
