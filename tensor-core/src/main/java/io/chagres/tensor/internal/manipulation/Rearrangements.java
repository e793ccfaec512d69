package io.chagres.tensor.internal.manipulation;

import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;
import static io.chagres.tensor.internal.core.TensorInternals.view;

import io.chagres.tensor.DType;
import io.chagres.tensor.Expression;
import io.chagres.tensor.Padding;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Composite;
import io.chagres.tensor.internal.core.Node;
import io.chagres.tensor.internal.elementwise.Copies;
import io.chagres.tensor.internal.indexing.Indexing;
import io.chagres.tensor.internal.layout.Layout;
import io.chagres.tensor.internal.layout.Shapes;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

/** Copies in which a tensor's elements are shifted, repeated, surrounded or partly zeroed. */
public final class Rearrangements {
    private Rearrangements() {}

    public static Tensor roll(Tensor x, long shift, int givenAxis) {
        int axis = Shapes.axis("roll", givenAxis, layoutOf(x.requireOpen("roll")).shape);
        long length = x.size(axis);
        long wrapped = length == 0 ? 0 : Math.floorMod(shift, length);
        return Tensor.concat(
                List.of(x.narrow(axis, length - wrapped, wrapped), x.narrow(axis, 0, length - wrapped)), axis);
    }

    public static Tensor roll(Tensor x, long shift) {
        return Composite.of(
                "roll", List.of(x), () -> roll(x.reshape(x.size()), shift, 0).reshape(layoutOf(x).shape));
    }

    public static Tensor repeat(Tensor x, long count, int givenAxis) {
        int axis = Shapes.axis("repeat", givenAxis, layoutOf(x.requireOpen("repeat")).shape);
        return repeated("repeat", x, count, axis, axis + 1);
    }

    public static Tensor repeat(Tensor x, Tensor counts, int givenAxis) {
        return Composite.of("repeat", List.of(x, counts), () -> {
            int axis = Shapes.axis("repeat", givenAxis, layoutOf(x).shape);
            Indexing.requireIntegers("repeat", "counts", counts);
            Tensor each = view(counts, layoutOf(counts).broadcastTo("repeat", new long[] {x.size(axis)}));
            if (each.size() > 0) {
                requireCount("repeat", each.min().getLong());
            }
            // As float64, a total that would wrap stays too large to allocate.
            Tensor positions = Tensor.arange(
                    DType.INT64, 0, (long) each.astype(DType.FLOAT64).sum().item(), 1);
            return x.take(each.cumulativeSum(0).searchsorted(positions, true), axis);
        });
    }

    public static Tensor tile(Tensor x, long[] counts) {
        return Composite.of("tile", List.of(x), () -> {
            Tensor tiled = x;
            while (tiled.ndim() < counts.length) {
                tiled = tiled.expandDims(0);
            }
            for (int i = 0; i < counts.length; i++) {
                int axis = tiled.ndim() - counts.length + i;
                tiled = counts[i] == 1 ? tiled : repeated("tile", tiled, counts[i], axis, axis);
            }
            return Copies.overlaps(tiled, x) || x.size() == 0 ? tiled.copy() : tiled;
        });
    }

    /** Adds an axis of {@code count} copies just before or after {@code axis}, and joins the two. */
    private static Tensor repeated(String operation, Tensor x, long count, int axis, int added) {
        requireCount(operation, count);
        Tensor spread = x.expandDims(added);
        long[] shape = Shapes.with(layoutOf(spread).shape, added, count);
        Shapes.size(operation, shape);
        return spread.broadcastTo(shape).copy().reshape(Shapes.with(layoutOf(x).shape, axis, x.size(axis) * count));
    }

    private static void requireCount(String operation, long count) {
        if (count < 0) {
            throw new IllegalArgumentException(operation + ": the count " + count + " is negative");
        }
    }

    /** {@code filled} makes a tensor of the given shape that holds the constant. */
    public static Tensor pad(Tensor x, long[] widths, Function<long[], Tensor> filled) {
        Tensor result = filled.apply(paddedShape(x, widths));
        Layout inner = layoutOf(result);
        for (int axis = 0; axis < x.ndim(); axis++) {
            inner = inner.slice(axis, widths[2 * axis], x.size(axis), 1);
        }
        Layout middle = inner;
        Copies.transfer(x, view(result, middle));
        return Node.record(result, x, grad -> view(grad.copy(), middle));
    }

    public static Tensor pad(Tensor x, long[] widths, Padding mode) {
        long[] shape = paddedShape(x, widths);
        return Composite.of("pad", List.of(x), () -> {
            Tensor padded = x;
            for (int axis = 0; axis < shape.length; axis++) {
                if (shape[axis] != x.size(axis)) {
                    if (x.size(axis) == 0) {
                        throw new IllegalArgumentException(
                                "pad: axis " + axis + " of " + layoutOf(x) + " has no element to extend");
                    }
                    Tensor positions = Tensor.arange(DType.INT64, -widths[2 * axis], shape[axis] - widths[2 * axis], 1);
                    padded = padded.take(sources(positions, x.size(axis), mode), axis);
                }
            }
            return Arrays.equals(shape, layoutOf(x).shape) ? x.copy() : padded;
        });
    }

    /** The element that each position shows, which may lie beyond the ends of an axis of that length. */
    private static Tensor sources(Tensor positions, long length, Padding mode) {
        return switch (mode) {
            case EDGE -> positions.clip(0, length - 1);
            case WRAP -> positions.remainder(length);
            case REFLECT -> mirrored(positions.remainder(Math.max(2 * length - 2, 1)), 2 * length - 2);
            case SYMMETRIC -> mirrored(positions.remainder(2 * length), 2 * length - 1);
        };
    }

    private static Tensor mirrored(Tensor positions, long far) {
        return positions.minimum(positions.negative().add(far));
    }

    private static long[] paddedShape(Tensor x, long[] widths) {
        long[] shape = x.requireOpen("pad").shape();
        if (widths.length != 2 * shape.length
                || Arrays.stream(widths).anyMatch(width -> width < 0 || width > Long.MAX_VALUE / 4)) {
            throw new IllegalArgumentException("pad: the shape " + layoutOf(x) + " needs " + 2 * shape.length
                    + " widths of 0 or more, before and after each axis in turn, not " + Shapes.text(widths));
        }
        Arrays.setAll(shape, axis -> shape[axis] + widths[2 * axis] + widths[2 * axis + 1]);
        Shapes.size("pad", shape);
        return shape;
    }

    public static Tensor triangle(String operation, Tensor x, long offset, boolean upper) {
        return Composite.of(operation, List.of(Composite.requireMatrices(operation, x)), () -> {
            Tensor rows = Tensor.arange(DType.INT64, 0, x.size(-2), 1).expandDims(1);
            Expression above =
                    Tensor.arange(DType.INT64, 0, x.size(-1), 1).lazy().subtract(rows);
            return (upper ? above.greaterEqual(offset) : above.lessEqual(offset))
                    .evaluate()
                    .where(x, Tensor.zeros(x.dtype()));
        });
    }
}
