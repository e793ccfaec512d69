package io.chagres.tensor.internal.reductions;

import static io.chagres.tensor.internal.core.TensorInternals.detached;
import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;

import io.chagres.tensor.DType;
import io.chagres.tensor.Expression;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Composite;
import io.chagres.tensor.internal.elements.Creation;
import io.chagres.tensor.internal.indexing.Indexing;
import io.chagres.tensor.internal.layout.Shapes;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Quantiles, histograms, differences and closeness, each made of other operations. */
public final class Statistics {
    private Statistics() {}

    /** The first axis of the result runs over the shares. */
    public static Tensor quantiles(String operation, Tensor x, double[] shares, int[] axes) {
        boolean[] reduced = Reductions.mark(operation, x, axes);
        if (shares.length == 0 || Arrays.stream(shares).anyMatch(share -> !(share >= 0 && share <= 1))) {
            throw new IllegalArgumentException(
                    operation + ": it needs shares from 0 to 1, not " + Arrays.toString(shares));
        }
        return Composite.of(operation, List.of(x), () -> {
            Tensor lines = linesOf(x, reduced);
            Tensor sorted = lines.size(-1) > 0 ? lines.sort(-1) : lines.mean(-1).expandDims(-1); // Of nothing: NaN.
            List<Tensor> results = Arrays.stream(shares)
                    .mapToObj(share -> quantile(sorted, share))
                    .toList();
            return Composite.as(Tensor.stack(results, 0), Composite.real(x.dtype()));
        });
    }

    /** With the reduced axes joined into one, the last. */
    private static Tensor linesOf(Tensor x, boolean[] reduced) {
        int[] order = IntStream.concat(
                        IntStream.range(0, x.ndim()).filter(axis -> !reduced[axis]),
                        IntStream.range(0, x.ndim()).filter(axis -> reduced[axis]))
                .toArray();
        long[] kept = Shapes.only(layoutOf(x).shape, reduced, false);
        return x.permute(order).reshape(Shapes.append(kept, layoutOf(x).only(reduced, true).size));
    }

    private static Tensor quantile(Tensor sorted, double share) {
        double position = share * (double) (sorted.size(-1) - 1);
        long index = (long) position;
        double fraction = position - (double) index;
        Tensor value = sorted.select(-1, index).astype(DType.FLOAT64);
        if (fraction > 0) {
            Tensor above = sorted.select(-1, index + 1).astype(DType.FLOAT64);
            // The first form is exact between equal values, and the second holds up at infinities.
            Tensor gap = above.subtract(value);
            value = gap.isfinite()
                    .where(
                            value.add(gap.multiply(fraction)),
                            value.multiply(1 - fraction).add(above.multiply(fraction)));
        }
        Tensor largest = sorted.select(-1, -1).astype(DType.FLOAT64);
        return largest.isnan().where(largest, value);
    }

    public static Tensor bincount(Tensor bins, Tensor weights, long leastLength) {
        return Composite.of("bincount", List.of(bins, weights), () -> {
            Tensor numbers = bins.dtype() == DType.BOOL
                    ? bins.astype(DType.UINT8)
                    : Indexing.requireIntegers("bincount", "bins", bins);
            if (bins.ndim() != 1
                    || leastLength < 0
                    || (bins.size() > 0 && numbers.min().getLong() < 0)) {
                throw new IllegalArgumentException(
                        "bincount: it needs one axis of numbers from 0 up, and a least length of 0 or"
                                + " more, but has the shape " + layoutOf(bins) + ", the least length " + leastLength
                                + (bins.size() > 0
                                        ? " and the least number "
                                                + numbers.min().getLong()
                                        : ""));
            }
            layoutOf(weights).broadcastTo("bincount", layoutOf(bins).shape);
            long largest = bins.size() == 0 ? -1 : Math.min(numbers.max().getLong(), Long.MAX_VALUE - 1);
            Tensor zeros = Creation.zeros("bincount", weights.dtype(), new long[] {Math.max(largest + 1, leastLength)});
            return zeros.scatterAdd(numbers, weights, 0);
        });
    }

    public static Tensor diff(Tensor x, int givenAxis, int times) {
        int axis = Shapes.axis("diff", givenAxis, layoutOf(x.requireOpen("diff")).shape);
        if (times < 0) {
            throw new IllegalArgumentException("diff: the order " + times + " is negative");
        }
        return Composite.of("diff", List.of(x), () -> {
            long passes = Math.min(times, x.size(axis));
            Tensor result = passes == 0 ? x.copy() : x;
            for (long pass = 0; pass < passes; pass++) {
                Tensor later = result.narrow(axis, 1, result.size(axis) - 1);
                Tensor earlier = result.narrow(axis, 0, result.size(axis) - 1);
                result = x.dtype() == DType.BOOL ? later.notEqual(earlier) : later.subtract(earlier);
            }
            return result;
        });
    }

    /** Puts the sum or product of nothing before running ones. */
    public static Tensor withInitial(Tensor running, int axis, long initial) {
        long[] widths = new long[2 * running.ndim()];
        widths[2 * Math.floorMod(axis, running.ndim())] = 1;
        return running.pad(widths, initial);
    }

    public static Tensor isclose(Tensor a, Tensor b, double relative, double absolute) {
        Expression x = detached(a.requireOpen("isclose")).lazy().astype(DType.FLOAT64);
        Expression y = detached(b.requireOpen("isclose")).lazy().astype(DType.FLOAT64);
        Shapes.broadcast("isclose", x.shape(), y.shape(), 0);
        Expression near =
                x.subtract(y).abs().lessEqual(y.abs().multiply(relative).add(absolute));
        return near.logicalAnd(y.isfinite()).logicalOr(x.equal(y)).evaluate();
    }
}
