package io.chagres.tensor;

import io.chagres.tensor.internal.HalfFloats;
import io.chagres.tensor.internal.Op;
import java.util.Arrays;

/** Checks an elementwise operation and works out its type and shape. */
final class Typing {
    private Typing() {}

    static Expression apply(Op op, Expression x) {
        requireOpen(op.operation(), x);
        DType common = common(op, x.dtype, x.dtype);
        Op actual = op == Op.BITWISE_INVERT && common == DType.BOOL ? Op.LOGICAL_NOT : op;
        return new Expression(op.operation(), actual, result(op, common), common, x.shape, truth(op, x));
    }

    static Expression apply(Op op, Expression x, Expression y) {
        return apply(op.operation(), op, x, y);
    }

    private static Expression apply(String operation, Op op, Expression x, Expression y) {
        requireOpen(operation, x);
        requireOpen(operation, y);
        DType common = common(op, x.dtype, y.dtype);
        long[] shape = broadcast(operation, x.shape, y.shape);
        return new Expression(operation, op, result(op, common), common, shape, truth(op, x), truth(op, y));
    }

    static Expression apply(Op op, Expression x, double number) {
        DType dtype = x.dtype.isFloating() ? x.dtype : DType.FLOAT64;
        if (op == Op.POW && number == 2 && x.dtype == dtype) {
            requireOpen("pow", x);
            return new Expression("pow", Op.SQUARE, dtype, dtype, x.shape, x);
        }
        return apply(op, x, real(dtype, number));
    }

    static Expression apply(Op op, Expression x, long number) {
        requireOpen(op.operation(), x);
        if (x.dtype.isFloating() || op.rule() == Op.Rule.QUOTIENT) {
            return apply(
                    op,
                    x,
                    x.dtype == DType.FLOAT64 || !x.dtype.isFloating()
                            ? (double) number
                            : HalfFloats.toOddDouble(number));
        }
        DType dtype = x.dtype == DType.BOOL ? DType.INT64 : x.dtype;
        if (number != clamp(dtype, number)) {
            if (op.rule() != Op.Rule.TEST) {
                throw new IllegalArgumentException(
                        op.operation() + ": " + number + " does not fit " + dtype + "; cast the tensor with astype");
            }
            dtype = DType.INT64;
        }
        return apply(op, x, new Expression(dtype, number));
    }

    static Expression where(Expression condition, Expression x, Expression y) {
        requireOpen("where", condition);
        requireOpen("where", x);
        requireOpen("where", y);
        DType dtype = x.dtype.promote(y.dtype);
        long[] shape = broadcast("where", broadcast("where", condition.shape, x.shape), y.shape);
        return new Expression("where", Op.WHERE, dtype, dtype, shape, condition.astype(DType.BOOL), x, y);
    }

    static Expression clip(Expression x, Expression min, Expression max) {
        Expression clipped = apply("clip", Op.MINIMUM, apply("clip", Op.MAXIMUM, x, min), max);
        return clipped.dtype == x.dtype
                ? clipped
                : new Expression("clip", null, x.dtype, x.dtype, clipped.shape, clipped);
    }

    static Expression clip(Expression x, double min, double max) {
        if (x.dtype.isFloating()) {
            return clip(x, real(x.dtype, min), real(x.dtype, max));
        }
        if (Double.isNaN(min) || Double.isNaN(max)) {
            throw new IllegalArgumentException("clip: a bound is NaN, which " + x.dtype + " cannot hold");
        }
        return clip(x, (long) Math.ceil(min), (long) Math.floor(max));
    }

    static Expression clip(Expression x, long min, long max) {
        return x.dtype.isFloating()
                ? clip(x, (double) min, (double) max)
                : clip(x, new Expression(x.dtype, clamp(x.dtype, min)), new Expression(x.dtype, clamp(x.dtype, max)));
    }

    private static long clamp(DType integer, long number) {
        long most = -1L >>> (64 - integer.digits);
        return Math.clamp(number, integer == DType.BOOL || integer == DType.UINT8 ? 0 : -most - 1, most);
    }

    /** A constant, rounded to a floating type. */
    static Expression real(DType dtype, double number) {
        return new Expression(
                dtype,
                switch (dtype) {
                    case FLOAT16 -> Float.floatToRawIntBits(Float.float16ToFloat(HalfFloats.toFloat16(number)));
                    case BFLOAT16 -> Float.floatToRawIntBits(HalfFloats.fromBfloat16(HalfFloats.toBfloat16(number)));
                    case FLOAT32 -> Float.floatToRawIntBits((float) number);
                    default -> Double.doubleToRawLongBits(number);
                });
    }

    /** The floating type that a function of reals gives. */
    static DType floating(DType dtype) {
        return dtype.isFloating() ? dtype : dtype.promote(DType.FLOAT16);
    }

    private static void requireOpen(String operation, Expression operand) {
        if (operand.tensor != null) {
            operand.tensor.requireOpen(operation);
        }
    }

    private static long[] broadcast(String operation, long[] a, long[] b) {
        return b.length == 0 || Arrays.equals(a, b) ? a : Shapes.broadcast(operation, a, b, 0);
    }

    private static Expression truth(Op op, Expression operand) {
        return op.rule() == Op.Rule.LOGIC ? operand.astype(DType.BOOL) : operand;
    }

    private static DType result(Op op, DType common) {
        return op.rule() == Op.Rule.TEST ? DType.BOOL : common;
    }

    private static DType common(Op op, DType a, DType b) {
        DType promoted = a.promote(b);
        return switch (op.rule()) {
            case ANY, TEST -> promoted;
            case NO_BOOL -> {
                if (promoted == DType.BOOL) {
                    throw new IllegalArgumentException(op.operation() + ": it is not defined for "
                            + (op.arity() == 2 ? "two bool tensors; cast one" : "bool; cast it") + " with astype");
                }
                yield promoted;
            }
            case NUMBER -> promoted == DType.BOOL ? DType.INT8 : promoted;
            case QUOTIENT -> promoted.isFloating() ? promoted : DType.FLOAT64;
            case REAL -> promoted.isFloating() ? promoted : floating(a).promote(floating(b));
            case LOGIC -> DType.BOOL;
            case BITS, SHIFT -> {
                if (promoted.isFloating()) {
                    throw new IllegalArgumentException(
                            op.operation() + ": it is not defined for " + promoted + "; cast to an integer type");
                }
                yield promoted == DType.BOOL && op.rule() == Op.Rule.SHIFT ? DType.INT8 : promoted;
            }
        };
    }
}
