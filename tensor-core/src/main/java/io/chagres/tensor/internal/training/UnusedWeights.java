package io.chagres.tensor.internal.training;

import io.chagres.tensor.Tensor;
import java.util.Arrays;
import java.util.stream.Collectors;

/**
 * Finds the weights that got no gradient, which an update leaves alone, and counts how often each was left.
 *
 * <p>Such a weight's gradient is negative zero throughout. The mark is in the values because an all-reduce must give all
 * ranks one answer: a sum or a mean is negative zero only if every rank's term is.
 */
public final class UnusedWeights {
    private final long[] counts;

    /** For that many trained weights. */
    public UnusedWeights(int weights) {
        this(new long[weights]);
    }

    private UnusedWeights(long[] counts) {
        this.counts = counts;
    }

    /** Allocates in the caller's scope. */
    public static void markAbsent(Tensor gradient) {
        gradient.copyFrom(Tensor.full(gradient.dtype(), -0.0));
    }

    /** Keeps a gradient that was computed as negative zeros from passing for an absent one. */
    public static void markPresent(Tensor gradient) {
        if (startsWithNegativeZero(gradient)) {
            gradient.setDouble(0, new long[gradient.ndim()]);
        }
    }

    private static boolean startsWithNegativeZero(Tensor gradient) {
        return Double.compare(gradient.getDouble(new long[gradient.ndim()]), -0.0) == 0;
    }

    public static boolean isAbsent(Tensor gradient) {
        return startsWithNegativeZero(gradient)
                && gradient.lazy()
                                .equal(0)
                                .logicalAnd(gradient.lazy().signbit())
                                .evaluate()
                                .all()
                                .getLong()
                        != 0;
    }

    public UnusedWeights copy() {
        return new UnusedWeights(counts.clone());
    }

    /** Notes that an update leaves a weight alone. */
    public void count(int weight) {
        counts[weight]++;
    }

    /** How many of that many updates a weight has had. */
    public long updatesOf(int weight, long steps) {
        return steps - counts[weight];
    }

    /** The counts as a checkpoint holds them. It is empty if all are 0. */
    public String text() {
        return Arrays.stream(counts).allMatch(count -> count == 0)
                ? ""
                : Arrays.stream(counts).mapToObj(Long::toString).collect(Collectors.joining(","));
    }

    /** The same weights with the counts of a checkpoint that has made that many steps. */
    public UnusedWeights parse(String text, long steps) {
        if (text.isEmpty()) {
            return new UnusedWeights(counts.length);
        }
        long[] parsed = Arrays.stream(text.split(",", counts.length + 1))
                .mapToLong(count -> count.matches("\\d{1,18}") ? Long.parseLong(count) : Long.MAX_VALUE)
                .toArray();
        if (parsed.length != counts.length || Arrays.stream(parsed).anyMatch(count -> count > steps)) {
            throw new IllegalArgumentException("its counts of skipped updates do not fit its weights and its step");
        }
        return new UnusedWeights(parsed);
    }
}
