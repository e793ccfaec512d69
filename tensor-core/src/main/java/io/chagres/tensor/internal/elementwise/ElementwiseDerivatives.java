package io.chagres.tensor.internal.elementwise;

import static io.chagres.tensor.internal.core.TensorInternals.expressionOf;
import static io.chagres.tensor.internal.core.TensorInternals.treeOf;

import io.chagres.tensor.DType;
import io.chagres.tensor.Expression;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.ExpressionNode;
import io.chagres.tensor.internal.loops.Loops;
import io.chagres.tensor.internal.loops.Op;
import java.util.function.Supplier;

/**
 * The derivatives of one elementwise call, each a single pass. Where there is no derivative they follow PyTorch. A value
 * is fetched only by a formula that needs it, so the others may be overwritten meanwhile. The half types are widened to
 * float32 for the whole formula, since a square or a product on the way often leaves their range.
 *
 * @param dtype the type of the call's result
 * @param clips whether a tie with a bound goes wholly to the first operand, where otherwise they share it
 */
public record ElementwiseDerivatives(
        Op op,
        DType dtype,
        boolean clips,
        Supplier<Expression> first,
        Supplier<Expression> second,
        Supplier<Expression> result) {
    public Tensor of(int operand, Tensor grad) {
        if (op == Op.ADD || (operand == 0 && (op == Op.SUBTRACT || op == Op.REMAINDER))) {
            return grad;
        }
        Expression g = widened(expressionOf(treeOf(grad)));
        return (op.arity() == 1 ? ofOnly(g).astype(dtype) : ofOneOfSeveral(operand, g)).evaluate();
    }

    private Expression widened(Expression value) {
        return value.astype(Loops.computeType(dtype));
    }

    private Expression x() {
        return widened(first.get());
    }

    private Expression y() {
        return widened(second.get());
    }

    /** A half type's result is computed again, since rounding may have made it 0, 1 or infinite. */
    private Expression out() {
        if (Loops.computeType(dtype) == dtype) {
            return result.get();
        }
        return expressionOf(
                op.arity() == 1 ? TypeRules.apply(op, treeOf(x())) : TypeRules.apply(op, treeOf(x()), treeOf(y())));
    }

    private Expression ofOnly(Expression g) {
        return switch (op) {
            case NEGATIVE -> g.negative();
            case ABS -> x().isnan().where(zero(g), g.multiply(x().sign()));
            // The loop takes any number as its condition, which saves two casts.
            case RELU ->
                expressionOf(new ExpressionNode(
                        "relu", Op.WHERE, g.dtype(), g.dtype(), g.shape(), treeOf(out()), treeOf(g), treeOf(zero(g))));
            case GELU -> g.multiply(expressionOf(TypeRules.apply(Op.GELU_GRAD, treeOf(x()))));
            case ERF -> g.multiply(x().square().negative().exp().multiply(2 / Math.sqrt(Math.PI)));
            case SQUARE -> g.multiply(x().multiply(2));
            case RECIPROCAL -> g.multiply(out().square()).negative();
            case SQRT -> g.divide(out()).multiply(0.5);
            case EXP -> g.multiply(out());
            case EXPM1 -> g.multiply(out().add(1));
            case LOG -> g.divide(x());
            case LOG1P -> g.divide(x().add(1));
            case LOG2 -> g.divide(x().multiply(Math.log(2)));
            case LOG10 -> g.divide(x().multiply(Math.log(10)));
            case SIN -> g.multiply(x().cos());
            case COS -> g.multiply(x().sin()).negative();
            case TAN -> g.multiply(out().square().add(1));
            case ASIN -> g.divide(oneLess(x().square()).sqrt());
            case ACOS -> g.divide(oneLess(x().square()).sqrt()).negative();
            case ATAN -> g.divide(x().square().add(1));
            case SINH -> g.multiply(x().cosh());
            case COSH -> g.multiply(x().sinh());
            case TANH -> g.multiply(oneLess(out().square()));
            case ASINH -> g.divide(x().square().add(1).sqrt());
            case ACOSH -> g.divide(x().square().subtract(1).sqrt());
            case ATANH -> g.divide(oneLess(x().square()));
            case SIGMOID -> g.multiply(out()).multiply(oneLess(out()));
            case FLOOR, CEIL, ROUND, TRUNC, SIGN -> flat(g);
            default -> throw new AssertionError(op);
        };
    }

    private Expression ofOneOfSeveral(int operand, Expression g) {
        Supplier<Expression> own = operand == 0 ? this::x : this::y;
        Supplier<Expression> other = operand == 0 ? this::y : this::x;
        return switch (op) {
            case SUBTRACT -> g.negative();
            case MULTIPLY -> g.multiply(other.get());
            case DIVIDE ->
                operand == 0 ? g.divide(y()) : g.multiply(out().divide(y())).negative();
            case REMAINDER -> g.multiply(floorOfQuotient(x(), y())).negative();
            case FLOOR_DIVIDE -> flat(g);
            case NEXTAFTER -> operand == 0 ? x().equal(y()).where(zero(g), g) : flat(g);
            case POW -> operand == 0 ? ofBase(g, x(), y()) : ofExponent(g, x(), y(), out());
            case MAXIMUM, MINIMUM -> ofExtreme(g, own.get(), other.get(), clips ? 1 - operand : 0.5);
            case WHERE ->
                operand == 1 ? first.get().where(g, zero(g)) : first.get().where(zero(g), g);
            case ATAN2 -> ofAngle(operand == 0 ? g : g.negative(), own.get(), other.get());
            case HYPOT -> ofRadius(g, own.get(), other.get());
            case LOGADDEXP -> g.multiply(difference(own.get(), other.get()).sigmoid());
            case COPYSIGN -> operand == 0 ? g.multiply(x().sign()).multiply(out().sign()) : flat(g);
            default -> throw new AssertionError(op);
        };
    }

    /** Unlike floorDivide, it agrees with remainder where the divisor is infinite and of the other sign. */
    private static Expression floorOfQuotient(Expression x, Expression y) {
        Expression wraps =
                y.isinf().logicalAnd(x.isfinite()).logicalAnd(x.multiply(y).less(0));
        return wraps.where(TypeRules.constant(x.dtype(), -1), x.floorDivide(y));
    }

    private static Expression ofBase(Expression g, Expression x, Expression y) {
        return y.equal(0).where(zero(g), g.multiply(y.multiply(x.pow(y.subtract(1)))));
    }

    private static Expression ofExponent(Expression g, Expression x, Expression y, Expression power) {
        Expression level = power.equal(0).logicalOr(x.equal(0).logicalAnd(y.equal(0)));
        return level.where(zero(g), g.multiply(power.multiply(x.log())));
    }

    private Expression ofExtreme(Expression g, Expression own, Expression other, double shareOfTie) {
        Expression loses = op == Op.MAXIMUM ? own.less(other) : own.greater(other);
        return own.equal(other).where(g.multiply(shareOfTie), loses.where(zero(g), g));
    }

    /** This and the next scale the point to a size near 1, since its radius or the square of that may not fit. */
    private static Expression ofAngle(Expression g, Expression own, Expression other) {
        Expression size = own.abs().maximum(other.abs());
        Expression across = other.divide(size);
        Expression grad =
                across.divide(own.divide(size).square().add(across.square())).divide(size);
        return size.equal(0).logicalOr(size.isinf()).where(zero(g), g.multiply(grad));
    }

    private static Expression ofRadius(Expression g, Expression own, Expression other) {
        Expression size = own.abs().maximum(other.abs());
        Expression along = own.divide(size);
        Expression level = size.equal(0).logicalOr(size.isinf().logicalAnd(own.isfinite()));
        return level.where(zero(g), g.multiply(along.divide(along.hypot(other.divide(size)))));
    }

    /** {@code a - b}, which is also 0 for equal infinities. */
    public static Expression difference(Expression a, Expression b) {
        return a.equal(b).where(zero(a), a.subtract(b));
    }

    private static Expression oneLess(Expression value) {
        return TypeRules.constant(value.dtype(), 1).subtract(value);
    }

    private static Expression zero(Expression g) {
        return TypeRules.constant(g.dtype(), 0);
    }

    /** Zeros in the gradient's shape, even where it is not finite. */
    private static Expression flat(Expression g) {
        return g.isnan().where(zero(g), zero(g));
    }
}
