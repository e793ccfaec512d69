package io.chagres.collectives;

import java.time.Duration;

/** One time limit over several waits. */
record Deadline(long start, Duration length) {
    static Deadline after(Duration length) {
        return new Deadline(System.nanoTime(), length);
    }

    /** Zero once it has passed. */
    Duration left() {
        Duration left = length.minusNanos(System.nanoTime() - start);
        return left.isNegative() ? Duration.ZERO : left;
    }
}
