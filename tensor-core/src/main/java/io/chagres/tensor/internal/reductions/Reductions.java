package io.chagres.tensor.internal.reductions;

import static io.chagres.tensor.internal.core.TensorInternals.detached;
import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;
import static io.chagres.tensor.internal.core.TensorInternals.newTensor;
import static io.chagres.tensor.internal.core.TensorInternals.storageOf;

import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Expression;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Composite;
import io.chagres.tensor.internal.core.Node;
import io.chagres.tensor.internal.core.SavedTensor;
import io.chagres.tensor.internal.core.Storage;
import io.chagres.tensor.internal.elements.Creation;
import io.chagres.tensor.internal.elementwise.Copies;
import io.chagres.tensor.internal.elementwise.TypeRules;
import io.chagres.tensor.internal.layout.Blocks;
import io.chagres.tensor.internal.layout.Layout;
import io.chagres.tensor.internal.layout.Shapes;
import io.chagres.tensor.internal.loops.Loops;
import io.chagres.tensor.internal.loops.Op;
import io.chagres.tensor.internal.loops.StridedMemory;
import java.util.function.Supplier;

/** Reductions over axes: their types, their shapes and what they give for no elements. */
public final class Reductions {
    private static final Layout SCALAR = Layout.contiguous("reduce", new long[0]);
    private static final double LEAST_SAFE_VARIANCE = 0x1p-100;

    private Reductions() {}

    public static Tensor sum(Tensor input, int[] axes) {
        long[] shape = layoutOf(input.requireOpen("sum")).shape;
        boolean[] reduced = Shapes.mark("sum", axes, shape);
        Tensor result = fold("sum", Op.ADD, input, reduced, widened(input.dtype()));
        return !input.requiresGrad()
                ? result
                : Node.record(
                        result,
                        input,
                        grad -> grad.reshape(collapsed(shape, reduced)).broadcastTo(shape));
    }

    public static Tensor prod(Tensor input, int[] axes) {
        boolean[] reduced = mark("prod", input, axes);
        Tensor result = fold("prod", Op.MULTIPLY, input, reduced, widened(input.dtype()));
        return record("prod", result, input, reduced, (grad, x, _) -> {
            // The product of the others, with no division by 0, and in a type that the whole product is likely to fit.
            Tensor zero = x.equal(0);
            Tensor safe = zero.where(TypeRules.constant(x.dtype(), 1), x);
            Expression alone = spread(Op.ADD, zero, reduced, DType.INT64).lazy().equal(zero);
            Expression others =
                    spread(Op.MULTIPLY, safe, reduced, DType.FLOAT64).lazy().divide(safe);
            return alone.where(others.multiply(grad), TypeRules.constant(x.dtype(), 0));
        });
    }

    public static Tensor max(Tensor input, int[] axes) {
        return extreme("max", Op.MAXIMUM, input, axes);
    }

    public static Tensor min(Tensor input, int[] axes) {
        return extreme("min", Op.MINIMUM, input, axes);
    }

    /** Equal extremes share the gradient. */
    private static Tensor extreme(String operation, Op op, Tensor input, int[] axes) {
        boolean[] reduced = mark(operation, input, axes);
        Tensor result = fold(operation, op, input, reduced, input.dtype());
        if (!input.requiresGrad()) {
            return result;
        }
        return record(operation, result, input, reduced, (grad, x, out) -> {
            Tensor found = x.lazy().equal(out.get()).logicalOr(x.lazy().isnan()).evaluate();
            return found.lazy()
                    .where(grad.divide(spread(Op.ADD, found, reduced, DType.INT64)), TypeRules.constant(x.dtype(), 0));
        });
    }

    public static Tensor all(Tensor input, int[] axes) {
        return ofTruth("all", Op.MULTIPLY, input, axes, DType.BOOL);
    }

    public static Tensor any(Tensor input, int[] axes) {
        return ofTruth("any", Op.ADD, input, axes, DType.BOOL);
    }

    public static Tensor countNonzero(Tensor input, int[] axes) {
        return ofTruth("countNonzero", Op.ADD, input, axes, DType.INT64);
    }

    private static Tensor ofTruth(String operation, Op op, Tensor input, int[] axes, DType dtype) {
        boolean[] reduced = Shapes.mark(operation, axes, layoutOf(input.requireOpen(operation)).shape);
        try (Scope temporary = Scope.open()) {
            Tensor truth = input.dtype() == DType.BOOL ? input : input.astype(DType.BOOL);
            return Composite.keepAs(temporary, fold(operation, op, truth, reduced, DType.INT64), dtype);
        }
    }

    public static Tensor mean(Tensor input, int[] axes) {
        boolean[] reduced = mark("mean", input, axes);
        DType dtype = input.dtype().isFloating() ? input.dtype() : DType.FLOAT64;
        Tensor result = Creation.uninitialized("mean", dtype, Shapes.only(layoutOf(input).shape, reduced, false));
        int length = RowKernel.rowLengthInPlace(input, reduced, dtype);
        if (length > 0) {
            new RowKernel(input, length, result) {
                @Override
                void compute(RowBlock block) {
                    block.fold(Op.ADD, block.input());
                    block.divideValues(length);
                    block.storeValues();
                }
            }.run();
        } else {
            try (Scope temporary = Scope.open()) {
                Copies.transfer(average("mean", input, reduced, Loops.computeType(dtype), 0), result);
            }
        }
        if (!input.requiresGrad()) {
            return result;
        }
        long[] shape = layoutOf(input).shape;
        double count = (double) input.size() / result.size();
        return Node.record(
                result,
                input,
                grad -> Composite.as(
                                Composite.as(grad, Loops.computeType(dtype)).divide(count), dtype)
                        .reshape(collapsed(shape, reduced))
                        .broadcastTo(shape));
    }

    public static Tensor variance(Tensor input, double correction, int[] axes, boolean root) {
        String operation = root ? "std" : "var";
        boolean[] reduced = mark(operation, input, axes);
        DType dtype = input.dtype().isFloating() ? input.dtype() : DType.FLOAT64;
        DType computeType = Loops.computeType(dtype);
        Tensor result;
        try (Scope temporary = Scope.open()) {
            Tensor variance = meanSquare(operation, detached(input), reduced, computeType, correction);
            if (computeType == DType.FLOAT32 && variance.size() > 0 && !hasSafeSquares(variance)) {
                Tensor wide = meanSquare(operation, detached(input), reduced, DType.FLOAT64, correction);
                variance = variance.isfinite()
                        .logicalAnd(variance.greater(LEAST_SAFE_VARIANCE))
                        .where(variance, wide);
            }
            result = Composite.keepAs(temporary, root ? variance.sqrt() : variance, dtype);
        }
        if (!input.requiresGrad()) {
            return result;
        }
        return record(operation, result, input, reduced, (grad, x, out) -> {
            Tensor mean = average(operation, x, reduced, DType.FLOAT64, 0).reshape(layoutOf(grad).shape);
            Tensor wide = grad.astype(DType.FLOAT64);
            Tensor scale = root ? divideUnlessByZero(wide, out.get()) : wide.multiply(2);
            double count = (double) x.size() / grad.size() - correction;
            return x.lazy().subtract(mean).multiply(scale.divide(count > 0 ? count : Double.NaN));
        });
    }

    private static Tensor divideUnlessByZero(Tensor grad, Tensor deviation) {
        return deviation.equal(0).where(deviation, grad.divide(deviation));
    }

    /** Two passes, since the mean of the squares less the square of the mean cancels. */
    private static Tensor meanSquare(
            String operation, Tensor input, boolean[] reduced, DType computeType, double correction) {
        int length = RowKernel.rowLengthInPlace(input, reduced, computeType);
        if (length > 0) {
            Tensor result =
                    Creation.uninitialized(operation, computeType, Shapes.only(layoutOf(input).shape, reduced, false));
            return new RowKernel(input, length, result) {
                @Override
                void compute(RowBlock block) {
                    block.fold(Op.ADD, block.input());
                    block.divideValues(length);
                    block.sumOfCentred(Op.SQUARE, block.input(), block.asColumn());
                    block.divideValues(length > correction ? length - correction : Double.NaN);
                    block.storeValues();
                }
            }.runWithScratch();
        }
        Tensor mean =
                average(operation, input, reduced, computeType, 0).reshape(collapsed(layoutOf(input).shape, reduced));
        return average(operation, input.lazy().subtract(mean).square().evaluate(), reduced, computeType, correction);
    }

    /** Whether no square or sum on the way to these float32 variances can have overflowed or vanished. */
    private static boolean hasSafeSquares(Tensor variances) {
        return foldOfNew(Op.MINIMUM, variances) > LEAST_SAFE_VARIANCE
                && Double.isFinite(foldOfNew(Op.MAXIMUM, variances));
    }

    private static double foldOfNew(Op op, Tensor values) {
        Accumulator total = new Accumulator(op, values.dtype());
        total.add(storageOf(values).bytes(), 0, values.size());
        return Double.longBitsToDouble(total.finish());
    }

    private static Tensor average(
            String operation, Tensor input, boolean[] reduced, DType computeType, double correction) {
        double count = (double) layoutOf(input).only(reduced, true).size - correction;
        return fold(operation, Op.ADD, input, reduced, computeType).divide(count > 0 ? count : Double.NaN);
    }

    /** The gradient and the result come with the reduced axes at size 1. A result that is not fetched may have been overwritten. */
    interface Derivative {
        Expression of(Tensor grad, Tensor input, Supplier<Tensor> result);
    }

    static Tensor record(String operation, Tensor result, Tensor input, boolean[] reduced, Derivative derivative) {
        if (!input.requiresGrad()) {
            return result;
        }
        long[] shape = collapsed(layoutOf(input).shape, reduced);
        SavedTensor in = SavedTensor.of(operation, input);
        SavedTensor out = SavedTensor.of(operation, result);
        return Node.record(
                result,
                input,
                grad -> derivative
                        .of(grad.reshape(shape), in.get(), () -> out.get().reshape(shape))
                        .astype(grad.dtype())
                        .evaluate());
    }

    /** A reduction that broadcasts against its input. */
    static Tensor spread(Op op, Tensor input, boolean[] reduced, DType dtype) {
        return fold("reduce", op, input, reduced, dtype).reshape(collapsed(layoutOf(input).shape, reduced));
    }

    /** The axes to reduce. */
    public static boolean[] mark(String operation, Tensor input, int[] axes) {
        return Shapes.mark(operation, axes, layoutOf(input.requireOpen(operation)).shape);
    }

    static DType widened(DType dtype) {
        return dtype.isFloating() ? dtype : DType.INT64;
    }

    private static Tensor oneRun(Op op, Tensor input) {
        DType dtype = input.dtype();
        Storage storage = Storage.allocate(dtype.byteSize(), false);
        Accumulator fold = new Accumulator(op, dtype);
        long value = fold.of(storageOf(input).bytes(), layoutOf(input).offset * dtype.byteSize(), (int) input.size());
        StridedMemory.set(dtype.byteSize(), storage.bytes(), 0, fold.stored(value));
        return newTensor(storage, dtype, SCALAR, null);
    }

    /** The shape with the reduced axes at size 1. */
    public static long[] collapsed(long[] shape, boolean[] reduced) {
        long[] collapsed = new long[shape.length];
        for (int axis = 0; axis < shape.length; axis++) {
            collapsed[axis] = reduced[axis] ? 1 : shape[axis];
        }
        return collapsed;
    }

    static Tensor fold(String operation, Op op, Tensor input, boolean[] reduced, DType dtype) {
        long[] shape = Shapes.only(layoutOf(input).shape, reduced, false);
        if (input.size() == 0) {
            if (op != Op.ADD && op != Op.MULTIPLY && layoutOf(input).only(reduced, true).size == 0) {
                throw new IllegalArgumentException(
                        operation + ": the reduced axes of " + layoutOf(input) + " are empty");
            }
            return Creation.full(dtype, op == Op.MULTIPLY ? 1 : 0, shape);
        }
        if (shape.length == 0
                && input.size() <= Blocks.TILE
                && input.isContiguous()
                && input.dtype() == dtype
                && Loops.computeType(dtype) == dtype) {
            return oneRun(op, input);
        }
        Tensor result = Creation.uninitialized(operation, dtype, shape);
        int length = RowKernel.rowLengthInPlace(input, reduced, dtype);
        if (length > 1) {
            return new RowKernel(input, length, result) {
                @Override
                void compute(RowBlock block) {
                    block.fold(op, block.input());
                    block.storeValues();
                }
            }.run();
        }
        if (Loops.computeType(dtype) == dtype) {
            Reducer.run(op, input, reduced, result);
            return result;
        }
        try (Scope temporary = Scope.open()) {
            Tensor wide = Creation.uninitialized(operation, Loops.computeType(dtype), shape);
            Reducer.run(op, input, reduced, wide);
            Copies.transfer(wide, result);
        }
        return result;
    }
}
