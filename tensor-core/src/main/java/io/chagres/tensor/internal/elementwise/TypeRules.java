package io.chagres.tensor.internal.elementwise;

import static io.chagres.tensor.internal.core.TensorInternals.expressionOf;

import io.chagres.tensor.DType;
import io.chagres.tensor.Expression;
import io.chagres.tensor.internal.core.ExpressionNode;
import io.chagres.tensor.internal.elements.Scalars;
import io.chagres.tensor.internal.layout.Shapes;
import io.chagres.tensor.internal.loops.HalfFloats;
import io.chagres.tensor.internal.loops.Op;
import java.util.Arrays;
import java.util.Set;

/** Checks an elementwise operation and works out its type and shape. */
public final class TypeRules {
    private static final Set<Op> ARITHMETIC = Set.of(Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.DIVIDE);

    private TypeRules() {}

    public static ExpressionNode apply(Op op, ExpressionNode x) {
        requireOpen(op.operation(), x);
        DType common = common(op, x.dtype, x.dtype);
        Op actual = op == Op.BITWISE_INVERT && common == DType.BOOL ? Op.LOGICAL_NOT : op;
        return new ExpressionNode(op.operation(), actual, result(op, common), common, x.shape, truth(op, x));
    }

    public static ExpressionNode apply(Op op, ExpressionNode x, ExpressionNode y) {
        return apply(op.operation(), op, x, y);
    }

    private static ExpressionNode apply(String operation, Op op, ExpressionNode x, ExpressionNode y) {
        requireOpen(operation, x);
        requireOpen(operation, y);
        DType common = common(op, x.dtype, y.dtype);
        long[] shape = broadcast(operation, x.shape, y.shape);
        return new ExpressionNode(operation, op, result(op, common), common, shape, truth(op, x), truth(op, y));
    }

    public static ExpressionNode apply(Op op, ExpressionNode x, double number) {
        DType dtype = x.dtype.isFloating() ? x.dtype : DType.FLOAT64;
        if (op == Op.POW && number == 2 && x.dtype == dtype) {
            requireOpen("pow", x);
            return new ExpressionNode("pow", Op.SQUARE, dtype, dtype, x.shape, x);
        }
        if (dtype == DType.FLOAT16 && ARITHMETIC.contains(op) && isBeyondFloat16(number)) {
            // Rounded first, a count of 70,000 would be infinite. The operation runs in float32, which holds it.
            return apply(op, x, new ExpressionNode(dtype, Float.floatToRawIntBits((float) number)));
        }
        return apply(op, x, real(dtype, number));
    }

    private static boolean isBeyondFloat16(double number) {
        return Math.abs(number) > 65504 || Math.abs(number) < 0x1p-14;
    }

    public static ExpressionNode apply(Op op, ExpressionNode x, long number) {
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
        if (number != Scalars.clamp(dtype, number)) {
            if (op.rule() != Op.Rule.TEST) {
                throw new IllegalArgumentException(
                        op.operation() + ": " + number + " does not fit " + dtype + "; cast the tensor with astype");
            }
            dtype = DType.INT64;
        }
        return apply(op, x, new ExpressionNode(dtype, number));
    }

    public static ExpressionNode where(ExpressionNode condition, ExpressionNode x, ExpressionNode y) {
        requireOpen("where", condition);
        requireOpen("where", x);
        requireOpen("where", y);
        DType dtype = x.dtype.promote(y.dtype);
        long[] shape = broadcast("where", broadcast("where", condition.shape, x.shape), y.shape);
        return new ExpressionNode("where", Op.WHERE, dtype, dtype, shape, condition.astype(DType.BOOL), x, y);
    }

    /** Floating bounds make integers floating, since no integer need lie between them. */
    public static ExpressionNode clip(ExpressionNode x, ExpressionNode min, ExpressionNode max) {
        ExpressionNode clipped = apply(
                        "clip", Op.MINIMUM, apply("clip", Op.MAXIMUM, x, min).asPartOfClip(), max)
                .asPartOfClip();
        return clipped.dtype == x.dtype || clipped.dtype.isFloating() != x.dtype.isFloating()
                ? clipped
                : new ExpressionNode("clip", null, x.dtype, x.dtype, clipped.shape, clipped).asPartOfClip();
    }

    public static ExpressionNode clip(ExpressionNode x, double min, double max) {
        if (x.dtype.isFloating()) {
            return clip(x, real(x.dtype, min), real(x.dtype, max));
        }
        if (Double.isNaN(min) || Double.isNaN(max)) {
            throw new IllegalArgumentException("clip: a bound is NaN, which " + x.dtype + " cannot hold");
        }
        if (min >= 0x1p63 || max < -0x1p63 || (min <= max && Math.ceil(min) > max)) {
            throw nothingBetween(x.dtype, min + " to " + max);
        }
        return clip(x, (long) Math.ceil(min), (long) Math.floor(max));
    }

    public static ExpressionNode clip(ExpressionNode x, long min, long max) {
        if (x.dtype.isFloating()) {
            return clip(x, (double) min, (double) max);
        }
        long least = Scalars.clamp(x.dtype, min);
        long most = Scalars.clamp(x.dtype, max);
        if (least < min || most > max) {
            throw nothingBetween(x.dtype, min + " to " + max);
        }
        return clip(x, new ExpressionNode(x.dtype, least), new ExpressionNode(x.dtype, most));
    }

    private static IllegalArgumentException nothingBetween(DType dtype, String range) {
        return new IllegalArgumentException(
                "clip: " + dtype + " has no value from " + range + "; cast the tensor with astype");
    }

    /** A constant, rounded to a floating type. */
    static ExpressionNode real(DType dtype, double number) {
        return new ExpressionNode(
                dtype,
                switch (dtype) {
                    case FLOAT16 -> Float.floatToRawIntBits(Float.float16ToFloat(HalfFloats.toFloat16(number)));
                    case BFLOAT16 -> Float.floatToRawIntBits(HalfFloats.fromBfloat16(HalfFloats.toBfloat16(number)));
                    case FLOAT32 -> Float.floatToRawIntBits((float) number);
                    default -> Double.doubleToRawLongBits(number);
                });
    }

    /** {@link #real} as an operand of the public methods. */
    public static Expression constant(DType dtype, double number) {
        return expressionOf(real(dtype, number));
    }

    /** The floating type that a function of reals gives. */
    public static DType floating(DType dtype) {
        return dtype.isFloating() ? dtype : dtype.promote(DType.FLOAT16);
    }

    private static void requireOpen(String operation, ExpressionNode operand) {
        if (operand.tensor != null) {
            operand.tensor.requireOpen(operation);
        }
    }

    private static long[] broadcast(String operation, long[] a, long[] b) {
        return b.length == 0 || Arrays.equals(a, b) ? a : Shapes.broadcast(operation, a, b, 0);
    }

    private static ExpressionNode truth(Op op, ExpressionNode operand) {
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
