package io.chagres.tensor;

import io.chagres.tensor.internal.Op;
import java.util.function.Supplier;

/**
 * The derivatives of one elementwise call, each a single pass. Where there is no derivative they follow PyTorch. A value
 * is fetched only by a formula that needs it, so the others may be overwritten meanwhile.
 *
 * @param clips whether a tie with a bound goes wholly to the first operand, where otherwise they share it
 */
record Slopes(
        Op op, boolean clips, Supplier<Expression> first, Supplier<Expression> second, Supplier<Expression> result) {
    Tensor of(int operand, Tensor slope) {
        if (op == Op.ADD || (operand == 0 && (op == Op.SUBTRACT || op == Op.REMAINDER))) {
            return slope;
        }
        Expression g = slope.expression();
        return (op.arity() == 1 ? ofOnly(g) : ofOneOfSeveral(operand, g)).evaluate();
    }

    private Expression x() {
        return first.get();
    }

    private Expression y() {
        return second.get();
    }

    private Expression out() {
        return result.get();
    }

    private Expression ofOnly(Expression g) {
        return switch (op) {
            case NEGATIVE -> g.negative();
            case ABS -> g.multiply(x().sign());
            // The loop takes any number as its condition, which saves two casts.
            case RELU -> new Expression("relu", Op.WHERE, g.dtype, g.dtype, g.shape, out(), g, zero(g));
            case GELU -> g.multiply(Typing.apply(Op.GELU_SLOPE, x()));
            case SQUARE -> g.multiply(x()).multiply(2);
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
        Supplier<Expression> own = operand == 0 ? first : second;
        Supplier<Expression> other = operand == 0 ? second : first;
        return switch (op) {
            case SUBTRACT -> g.negative();
            case MULTIPLY -> g.multiply(other.get());
            case DIVIDE ->
                operand == 0 ? g.divide(y()) : g.multiply(out()).divide(y()).negative();
            case REMAINDER -> g.multiply(x().floorDivide(y())).negative();
            case FLOOR_DIVIDE -> flat(g);
            case POW ->
                operand == 0
                        ? y().equal(0)
                                .where(
                                        zero(g),
                                        g.multiply(y())
                                                .multiply(x().pow(y().astype(g.dtype)
                                                        .subtract(1))))
                        : out().equal(0)
                                .where(
                                        zero(g),
                                        g.multiply(out())
                                                .multiply(x().astype(g.dtype).log()));
            case MAXIMUM, MINIMUM -> {
                Expression loses = op == Op.MAXIMUM
                        ? own.get().less(other.get())
                        : own.get().greater(other.get());
                yield x().equal(y()).where(g.multiply(clips ? 1 - operand : 0.5), loses.where(zero(g), g));
            }
            case WHERE -> operand == 1 ? x().where(g, zero(g)) : x().where(zero(g), g);
            case ATAN2 ->
                g.multiply(other.get()).divide(x().hypot(y()).square()).multiply(operand == 0 ? 1 : -1);
            case HYPOT -> g.multiply(own.get()).divide(out());
            case LOGADDEXP -> g.multiply(own.get().subtract(out()).exp());
            case COPYSIGN -> operand == 0 ? g.multiply(x().sign()).multiply(out().sign()) : flat(g);
            default -> throw new AssertionError(op);
        };
    }

    private static Expression oneLess(Expression value) {
        return Typing.real(value.dtype, 1).subtract(value);
    }

    private static Expression zero(Expression g) {
        return Typing.real(g.dtype, 0);
    }

    /** Zeros in the slope's shape, even where it is not finite. */
    private static Expression flat(Expression g) {
        return g.isnan().where(zero(g), zero(g));
    }
}
