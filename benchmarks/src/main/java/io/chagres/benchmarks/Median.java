package io.chagres.benchmarks;

import java.util.Arrays;
import java.util.List;

/** The middle value, or the upper of the two. */
public final class Median {
    private Median() {}

    public static double of(double[] values) {
        return Arrays.stream(values).sorted().toArray()[values.length / 2];
    }

    public static double of(List<? extends Number> values) {
        return of(values.stream().mapToDouble(Number::doubleValue).toArray());
    }
}
