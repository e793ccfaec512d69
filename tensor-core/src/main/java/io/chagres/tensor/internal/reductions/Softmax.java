package io.chagres.tensor.internal.reductions;

import static io.chagres.tensor.internal.core.TensorInternals.detached;
import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;

import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Expression;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Composite;
import io.chagres.tensor.internal.core.Node;
import io.chagres.tensor.internal.core.SavedTensor;
import io.chagres.tensor.internal.elements.Creation;
import io.chagres.tensor.internal.elementwise.Copies;
import io.chagres.tensor.internal.elementwise.ElementwiseDerivatives;
import io.chagres.tensor.internal.elementwise.TypeRules;
import io.chagres.tensor.internal.layout.Shapes;
import io.chagres.tensor.internal.loops.Loops;
import io.chagres.tensor.internal.loops.Op;
import io.chagres.tensor.internal.loops.RowLoops;
import io.chagres.tensor.internal.loops.Span;

/** Softmax and its relatives. Each takes the largest value off first, so that nothing overflows. */
public final class Softmax {

    private Softmax() {}

    public static Tensor of(String operation, Tensor input, int givenAxis, boolean logarithm) {
        boolean[] reduced = Reductions.mark(operation, input, new int[] {givenAxis});
        Tensor result = compute(operation, detached(input), reduced, logarithm);
        if (!input.requiresGrad()) {
            return result;
        }
        SavedTensor saved = SavedTensor.of(operation, result);
        return Node.record(result, input, grad -> {
            Tensor out = saved.get();
            DType computeType = Loops.computeType(out.dtype());
            Expression g = grad.lazy().astype(computeType);
            Expression y = out.lazy().astype(computeType);
            Tensor total =
                    Reductions.spread(Op.ADD, logarithm ? grad : g.multiply(y).evaluate(), reduced, computeType);
            return (logarithm ? g.subtract(y.exp().multiply(total)) : y.multiply(g.subtract(total)))
                    .astype(out.dtype())
                    .evaluate();
        });
    }

    private static Tensor compute(String operation, Tensor input, boolean[] reduced, boolean logarithm) {
        DType dtype = TypeRules.floating(input.dtype());
        DType computeType = Loops.computeType(dtype);
        Tensor result = Creation.uninitialized(operation, dtype, layoutOf(input).shape);
        if (result.size() == 0) {
            return result;
        }
        int length = RowKernel.rowLength(input, reduced);
        if (dtype == computeType && length > 0) {
            if (input.isContiguous() && input.dtype() == dtype) {
                return byRows(input, length, result, logarithm);
            }
            Copies.transfer(input, result);
            return byRows(result, length, result, logarithm);
        }
        try (Scope temporary = Scope.open()) {
            Expression shifted = input.lazy()
                    .astype(computeType)
                    .subtract(Reductions.spread(Op.MAXIMUM, input, reduced, computeType));
            Tensor powers = dtype == computeType
                    ? shifted.exp().into(result)
                    : shifted.exp().evaluate();
            Tensor total = Reductions.spread(Op.ADD, powers, reduced, computeType);
            (logarithm ? shifted.subtract(total.log()) : powers.lazy().divide(total)).into(result);
        }
        return result;
    }

    public static Tensor logsumexp(Tensor input, int[] axes) {
        boolean[] reduced = Reductions.mark("logsumexp", input, axes);
        return Reductions.record(
                "logsumexp",
                logsumexp(detached(input), reduced),
                input,
                reduced,
                (grad, x, _) -> x.size() == 0 ? x.lazy() : shares(x, reduced).multiply(grad));
    }

    /** The softmax over several axes. It is not taken from their logsumexp, which for large values rounds to the largest. */
    private static Expression shares(Tensor input, boolean[] reduced) {
        DType computeType = Loops.computeType(input.dtype());
        Tensor largest = Reductions.spread(Op.MAXIMUM, input, reduced, computeType);
        Tensor powers = ElementwiseDerivatives.difference(input.lazy().astype(computeType), largest.lazy())
                .exp()
                .evaluate();
        return powers.lazy().divide(Reductions.spread(Op.ADD, powers, reduced, computeType));
    }

    private static Tensor logsumexp(Tensor input, boolean[] reduced) {
        DType dtype = TypeRules.floating(input.dtype());
        DType computeType = Loops.computeType(dtype);
        long[] shape = Shapes.only(layoutOf(input).shape, reduced, false);
        if (input.size() == 0) {
            return Creation.full(dtype, Double.NEGATIVE_INFINITY, shape);
        }
        int length = RowKernel.rowLengthInPlace(input, reduced, dtype);
        if (length > 0) {
            return logsumexpByRows(input, length, Creation.uninitialized("logsumexp", dtype, shape));
        }
        try (Scope temporary = Scope.open()) {
            Tensor largest = Reductions.spread(Op.MAXIMUM, input, reduced, computeType);
            Tensor shift = largest.lazy()
                    .isfinite()
                    .where(largest, TypeRules.constant(computeType, 0))
                    .evaluate();
            Tensor powers =
                    input.lazy().astype(computeType).subtract(shift).exp().evaluate();
            Tensor total = Reductions.spread(Op.ADD, powers, reduced, computeType);
            return Composite.keepAs(
                    temporary, total.lazy().log().add(shift).evaluate().reshape(shape), dtype);
        }
    }

    private static Tensor byRows(Tensor input, int length, Tensor result, boolean logarithm) {
        RowLoops loops = Loops.rows(result.dtype());
        return new RowKernel(input, length, result) {
            @Override
            void compute(RowBlock block) {
                Span out = block.output();
                block.fold(Op.MAXIMUM, block.input());
                Span largest = block.asColumn();
                if (logarithm) {
                    block.sumOfCentred(Op.EXP, block.input(), largest);
                }
                loops.centreRows(block.rows(), length, out, block.input(), largest);
                if (logarithm) {
                    for (int row = 0; row < block.rows(); row++) {
                        block.setValue(row, StrictMath.log(block.value(row)));
                    }
                    loops.centreRows(block.rows(), length, out, out, block.asColumn());
                } else {
                    block.apply(Op.EXP, out);
                    block.fold(Op.ADD, out);
                    loops.divideRows(block.rows(), length, out, out, block.asColumn());
                }
            }
        }.runWithScratch();
    }

    private static Tensor logsumexpByRows(Tensor input, int length, Tensor result) {
        return new RowKernel(input, length, result) {
            @Override
            void compute(RowBlock block) {
                block.fold(Op.MAXIMUM, block.input());
                double[] shifts = new double[block.rows()];
                for (int row = 0; row < shifts.length; row++) {
                    shifts[row] = Double.isFinite(block.value(row)) ? block.value(row) : 0;
                    block.setValue(row, shifts[row]);
                }
                block.sumOfCentred(Op.EXP, block.input(), block.asColumn());
                for (int row = 0; row < shifts.length; row++) {
                    block.setValue(row, StrictMath.log(block.value(row)) + shifts[row]);
                }
                block.storeValues();
            }
        }.runWithScratch();
    }
}
