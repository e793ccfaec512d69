package io.chagres.tensor.nn;

import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.training.Targets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Rows for a network: its inputs and, for a trainer, their targets and weights. It is immutable, and owns no memory. */
public final class Batch {
    /** Each a {@link Tensor} or {@link SparseRows}. */
    final List<Object> inputs;

    final List<Tensor> targets;
    final @Nullable Tensor weights;
    final boolean standIn;

    private Batch(List<Object> inputs, List<Tensor> targets, @Nullable Tensor weights, boolean standIn) {
        this.inputs = inputs;
        this.targets = targets;
        this.weights = weights;
        this.standIn = standIn;
    }

    /** With these inputs, in order. */
    public static Batch of(Tensor... inputs) {
        return new Batch(List.copyOf(List.of(inputs)), List.of(), null, false);
    }

    /** With one sparse input. */
    public static Batch of(SparseRows input) {
        return of().and(input);
    }

    /** With one more input. */
    public Batch and(Tensor input) {
        return append(input);
    }

    /** With one more input, which is sparse. */
    public Batch and(SparseRows input) {
        return append(input);
    }

    private Batch append(Object input) {
        return new Batch(Stream.concat(inputs.stream(), Stream.of(input)).toList(), targets, weights, standIn);
    }

    /** With a target for each output of the network. */
    public Batch withTargets(Tensor... values) {
        return new Batch(inputs, List.of(values), weights, standIn);
    }

    /** With a weight of 0 or more for each row. The loss is then a weighted mean, so a weight of 2 is like the row twice. */
    public Batch withWeights(Tensor values) {
        return new Batch(inputs, targets, values, standIn);
    }

    /**
     * For a rank that has no rows in a step that it shares with {@link Peers}. These rows count for nothing: they only lead
     * the rank through the same sums as the others.
     */
    public Batch asStandIn() {
        return new Batch(inputs, targets, weights, true);
    }

    private static long[] shape(Object input) {
        return input instanceof SparseRows rows ? new long[] {rows.rows(), rows.width()} : ((Tensor) input).shape();
    }

    private static long rowsOf(Object input) {
        long[] shape = shape(input);
        return shape.length == 0 ? 0 : shape[0];
    }

    /** The number of rows, if there is one or more and all parts agree on it. */
    long rows(String operation) {
        List<Object> parts = new ArrayList<>(inputs);
        parts.addAll(targets);
        long rows = inputs.isEmpty() ? 0 : rowsOf(inputs.getFirst());
        for (Object part : parts) {
            rows = rowsOf(part) == rows ? rows : 0;
        }
        if (rows == 0) {
            String given =
                    inputs.stream().map(input -> Arrays.toString(shape(input))).collect(Collectors.joining(" and "));
            throw new IllegalArgumentException(operation + ": the input " + given + " and the target "
                    + Inputs.shapes(targets) + " need the same number of rows, and at least one");
        }
        if (weights != null) {
            if (!Targets.fits(weights, new long[] {rows})) {
                throw new IllegalArgumentException(operation + ": " + rows
                        + " rows need one weight each, but the weights are " + Arrays.toString(weights.shape()));
            }
            for (double weight : weights.detach().toDoubleArray()) {
                if (!(weight >= 0 && Double.isFinite(weight))) {
                    throw new IllegalArgumentException(
                            operation + ": a row has the weight " + weight + ", but it must be finite and 0 or more");
                }
            }
        }
        return rows;
    }
}
