package io.chagres.tensor;

import io.chagres.memory.Scope;
import io.chagres.tensor.internal.Loops;
import io.chagres.tensor.internal.Moves;
import io.chagres.tensor.internal.Op;
import java.util.Arrays;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Reductions over axes: their types, their shapes and what they give for no elements. */
final class Reductions {
    private static final Layout SCALAR = Layout.contiguous("reduce", new long[0]);
    private static final double LEAST_SAFE_VARIANCE = 0x1p-100;

    private Reductions() {}

    static Tensor sum(Tensor input, int[] axes) {
        long[] shape = input.requireOpen("sum").layout.shape;
        boolean[] reduced = Shapes.mark("sum", axes, shape);
        Tensor result = fold("sum", Op.ADD, input, reduced, widened(input.dtype()));
        return Node.record(
                result, input, slope -> slope.reshape(collapsed(shape, reduced)).broadcastTo(shape));
    }

    /** Undoes broadcasting: sums over the axes that {@code shape} lacks or has as 1. */
    static Tensor sumTo(Tensor input, long[] shape) {
        if (Arrays.equals(input.layout.shape, shape)) {
            return input;
        }
        int added = input.ndim() - shape.length;
        int[] axes = IntStream.range(0, input.ndim())
                .filter(axis -> axis < added || shape[axis - added] != input.size(axis))
                .toArray();
        return sum(input, axes).reshape(shape);
    }

    static Tensor prod(Tensor input, int[] axes) {
        boolean[] reduced = mark("prod", input, axes);
        Tensor result = fold("prod", Op.MULTIPLY, input, reduced, widened(input.dtype()));
        return record("prod", result, input, reduced, (slope, x, _) -> {
            // The product of the others, with no division by 0, and in a type that the whole product is likely to fit.
            Tensor zero = x.equal(0);
            Tensor safe = zero.where(Typing.real(x.dtype(), 1), x);
            Expression alone = spread(Op.ADD, zero, reduced, DType.INT64).lazy().equal(zero);
            Expression others =
                    spread(Op.MULTIPLY, safe, reduced, DType.FLOAT64).lazy().divide(safe);
            return alone.where(others.multiply(slope), Typing.real(x.dtype(), 0));
        });
    }

    static Tensor max(Tensor input, int[] axes) {
        return extreme("max", Op.MAXIMUM, input, axes);
    }

    static Tensor min(Tensor input, int[] axes) {
        return extreme("min", Op.MINIMUM, input, axes);
    }

    /** Equal extremes share the slope. */
    private static Tensor extreme(String operation, Op op, Tensor input, int[] axes) {
        boolean[] reduced = mark(operation, input, axes);
        return record(
                operation, fold(operation, op, input, reduced, input.dtype()), input, reduced, (slope, x, out) -> {
                    Tensor found = x.lazy()
                            .equal(out.get())
                            .logicalOr(x.lazy().isnan())
                            .evaluate();
                    return found.lazy()
                            .where(
                                    slope.divide(spread(Op.ADD, found, reduced, DType.INT64)),
                                    Typing.real(x.dtype(), 0));
                });
    }

    static Tensor all(Tensor input, int[] axes) {
        return ofTruth("all", Op.MULTIPLY, input, axes, DType.BOOL);
    }

    static Tensor any(Tensor input, int[] axes) {
        return ofTruth("any", Op.ADD, input, axes, DType.BOOL);
    }

    static Tensor countNonzero(Tensor input, int[] axes) {
        return ofTruth("countNonzero", Op.ADD, input, axes, DType.INT64);
    }

    private static Tensor ofTruth(String operation, Op op, Tensor input, int[] axes, DType dtype) {
        boolean[] reduced = Shapes.mark(operation, axes, input.requireOpen(operation).layout.shape);
        try (Scope temporary = Scope.open()) {
            Tensor truth = input.dtype() == DType.BOOL ? input : input.astype(DType.BOOL);
            return kept(temporary, fold(operation, op, truth, reduced, DType.INT64), dtype);
        }
    }

    static Tensor mean(Tensor input, int[] axes) {
        boolean[] reduced = mark("mean", input, axes);
        DType dtype = input.dtype().isFloating() ? input.dtype() : DType.FLOAT64;
        Tensor result = Creation.uninitialized("mean", dtype, Shapes.only(input.layout.shape, reduced, false));
        try (Scope temporary = Scope.open()) {
            Copies.transfer(average("mean", input, reduced, Loops.lane(dtype), 0), result);
        }
        long[] shape = input.layout.shape;
        double count = (double) input.size() / result.size();
        return Node.record(
                result,
                input,
                slope -> slope.lazy()
                        .astype(Loops.lane(dtype))
                        .divide(count)
                        .astype(dtype)
                        .evaluate()
                        .reshape(collapsed(shape, reduced))
                        .broadcastTo(shape));
    }

    static Tensor variance(String operation, Tensor input, double correction, int[] axes) {
        boolean[] reduced = mark(operation, input, axes);
        DType dtype = input.dtype().isFloating() ? input.dtype() : DType.FLOAT64;
        DType lane = Loops.lane(dtype);
        boolean root = operation.equals("std");
        Tensor result;
        try (Scope temporary = Scope.open()) {
            Tensor variance = meanSquare(operation, input.detached(), reduced, lane, correction);
            if (lane == DType.FLOAT32 && variance.size() > 0 && !hasSafeSquares(variance)) {
                Tensor wide = meanSquare(operation, input.detached(), reduced, DType.FLOAT64, correction);
                variance = variance.isfinite()
                        .logicalAnd(variance.greater(LEAST_SAFE_VARIANCE))
                        .where(variance, wide);
            }
            result = kept(temporary, root ? variance.sqrt() : variance, dtype);
        }
        return record(operation, result, input, reduced, (slope, x, out) -> {
            Tensor mean = average(operation, x, reduced, DType.FLOAT64, 0).reshape(slope.layout.shape);
            Tensor wide = slope.astype(DType.FLOAT64);
            Tensor scale = root ? divideUnlessByZero(wide, out.get()) : wide.multiply(2);
            double count = (double) x.size() / slope.size() - correction;
            return x.lazy().subtract(mean).multiply(scale.divide(count > 0 ? count : Double.NaN));
        });
    }

    private static Tensor divideUnlessByZero(Tensor slope, Tensor deviation) {
        return deviation.equal(0).where(deviation, slope.divide(deviation));
    }

    /** Two passes, since the mean of the squares less the square of the mean cancels. */
    private static Tensor meanSquare(String operation, Tensor input, boolean[] reduced, DType lane, double correction) {
        Tensor mean = average(operation, input, reduced, lane, 0).reshape(collapsed(input.layout.shape, reduced));
        return average(operation, input.lazy().subtract(mean).square().evaluate(), reduced, lane, correction);
    }

    /** Whether no square or sum on the way to these float32 variances can have overflowed or vanished. */
    private static boolean hasSafeSquares(Tensor variances) {
        return variances.min().item() > LEAST_SAFE_VARIANCE
                && Double.isFinite(variances.max().item());
    }

    private static Tensor average(String operation, Tensor input, boolean[] reduced, DType lane, double correction) {
        double count = (double) input.layout.only(reduced, true).size - correction;
        return fold(operation, Op.ADD, input, reduced, lane).divide(count > 0 ? count : Double.NaN);
    }

    /** Carries a result out of a temporary scope, in the given type. */
    static Tensor kept(Scope temporary, Tensor result, DType dtype) {
        return temporary.keep(result.dtype() == dtype ? result : result.astype(dtype));
    }

    /** The slope and the result come with the reduced axes at size 1. A result that is not fetched may have been overwritten. */
    interface Derivative {
        Expression of(Tensor slope, Tensor input, Supplier<Tensor> result);
    }

    static Tensor record(String operation, Tensor result, Tensor input, boolean[] reduced, Derivative derivative) {
        if (!input.requiresGrad()) {
            return result;
        }
        long[] shape = collapsed(input.layout.shape, reduced);
        Saved in = Saved.of(operation, input);
        Saved out = Saved.of(operation, result);
        return Node.record(
                result,
                input,
                slope -> derivative
                        .of(slope.reshape(shape), in.get(), () -> out.get().reshape(shape))
                        .astype(slope.dtype())
                        .evaluate());
    }

    /** A reduction that broadcasts against its input. */
    static Tensor spread(Op op, Tensor input, boolean[] reduced, DType dtype) {
        return fold("reduce", op, input, reduced, dtype).reshape(collapsed(input.layout.shape, reduced));
    }

    /** The axes to reduce. */
    static boolean[] mark(String operation, Tensor input, int[] axes) {
        return Shapes.mark(operation, axes, input.requireOpen(operation).layout.shape);
    }

    static DType widened(DType dtype) {
        return dtype.isFloating() ? dtype : DType.INT64;
    }

    private static Tensor oneRun(Op op, Tensor input) {
        DType dtype = input.dtype();
        Storage storage = Storage.allocate(dtype.byteSize(), false);
        Fold fold = new Fold(op, dtype);
        long value = fold.of(input.storage.bytes(), input.layout.offset * dtype.byteSize(), (int) input.size());
        Moves.set(dtype.byteSize(), storage.bytes(), 0, fold.stored(value));
        return new Tensor(storage, dtype, SCALAR, null);
    }

    /** The shape with the reduced axes at size 1. */
    static long[] collapsed(long[] shape, boolean[] reduced) {
        long[] collapsed = new long[shape.length];
        Arrays.setAll(collapsed, axis -> reduced[axis] ? 1 : shape[axis]);
        return collapsed;
    }

    static Tensor fold(String operation, Op op, Tensor input, boolean[] reduced, DType dtype) {
        long[] shape = Shapes.only(input.layout.shape, reduced, false);
        if (input.size() == 0) {
            if (op != Op.ADD && op != Op.MULTIPLY && input.layout.only(reduced, true).size == 0) {
                throw new IllegalArgumentException(operation + ": the reduced axes of " + input.layout + " are empty");
            }
            return Creation.full(dtype, op == Op.MULTIPLY ? 1 : 0, shape);
        }
        if (shape.length == 0
                && input.size() <= Blocks.TILE
                && input.isContiguous()
                && input.dtype() == dtype
                && Loops.lane(dtype) == dtype) {
            return oneRun(op, input);
        }
        Tensor result = Creation.uninitialized(operation, dtype, shape);
        if (Loops.lane(dtype) == dtype) {
            Reducer.run(op, input, reduced, result);
            return result;
        }
        try (Scope temporary = Scope.open()) {
            Tensor wide = Creation.uninitialized(operation, Loops.lane(dtype), shape);
            Reducer.run(op, input, reduced, wide);
            Copies.transfer(wide, result);
        }
        return result;
    }
}
