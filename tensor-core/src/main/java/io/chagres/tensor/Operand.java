package io.chagres.tensor;

import io.chagres.tensor.internal.core.ExpressionNode;
import io.chagres.tensor.internal.elementwise.TypeRules;
import io.chagres.tensor.internal.loops.Op;

/**
 * The elementwise operations. On a {@link Tensor} each computes its result at once; on an {@link Expression} it only
 * grows the expression. Operands broadcast, and their types {@linkplain DType#promote promote}.
 *
 * <p>As in NumPy 2, a plain number takes the other operand's type if that is of its kind or higher. So a {@code double}
 * makes an integer tensor float64, and a {@code long} must fit an integer tensor's type, unless it is only compared.
 *
 * <p>A result is a new contiguous tensor of the broadcast shape, never a view. Its type is the promoted one unless the
 * method says otherwise. A <i>function of reals</i> turns integers and bool into the smallest floating type that holds
 * them, and gives NaN outside its domain. Every method throws {@link IllegalArgumentException} if the shapes do not
 * broadcast or a {@code long} does not fit, and {@link IllegalStateException} if an operand's scope is closed.
 *
 * @param <T> what an operation returns
 */
public abstract sealed class Operand<T> permits Tensor, Expression {
    Operand() {}

    /** This as a part of an expression. */
    abstract ExpressionNode tree();

    /** Turns an operation on this into what the caller gets. */
    abstract T finish(ExpressionNode result);

    private T apply(Op op) {
        return finish(TypeRules.apply(op, tree()));
    }

    private T apply(Op op, Operand<?> other) {
        return finish(TypeRules.apply(op, tree(), other.tree()));
    }

    private T apply(Op op, double number) {
        return finish(TypeRules.apply(op, tree(), number));
    }

    private T apply(Op op, long number) {
        return finish(TypeRules.apply(op, tree(), number));
    }

    /** The sum. Integers wrap, and for bool it is the logical or. */
    public final T add(Operand<?> other) {
        return apply(Op.ADD, other);
    }

    /** {@link #add(Operand)} with a number. Integers and bool are first made float64. */
    public final T add(double number) {
        return apply(Op.ADD, number);
    }

    /** {@link #add(Operand)} with a whole number, which an integer type must hold. */
    public final T add(long number) {
        return apply(Op.ADD, number);
    }

    /**
     * The difference. Integers wrap.
     *
     * @throws IllegalArgumentException if both operands are bool
     */
    public final T subtract(Operand<?> other) {
        return apply(Op.SUBTRACT, other);
    }

    /** {@link #subtract(Operand)} with a number. Integers and bool are first made float64. */
    public final T subtract(double number) {
        return apply(Op.SUBTRACT, number);
    }

    /** {@link #subtract(Operand)} with a whole number, which an integer type must hold. */
    public final T subtract(long number) {
        return apply(Op.SUBTRACT, number);
    }

    /** The product. Integers wrap, and for bool it is the logical and. */
    public final T multiply(Operand<?> other) {
        return apply(Op.MULTIPLY, other);
    }

    /** {@link #multiply(Operand)} with a number. Integers and bool are first made float64. */
    public final T multiply(double number) {
        return apply(Op.MULTIPLY, number);
    }

    /** {@link #multiply(Operand)} with a whole number, which an integer type must hold. */
    public final T multiply(long number) {
        return apply(Op.MULTIPLY, number);
    }

    /** True division: integers give float64. */
    public final T divide(Operand<?> other) {
        return apply(Op.DIVIDE, other);
    }

    /** {@link #divide(Operand)} with a number. Integers and bool are first made float64. */
    public final T divide(double number) {
        return apply(Op.DIVIDE, number);
    }

    /** {@link #divide(Operand)} with a whole number. Integers give float64. */
    public final T divide(long number) {
        return apply(Op.DIVIDE, number);
    }

    /** The quotient rounded down. An integer divided by 0 gives 0. */
    public final T floorDivide(Operand<?> other) {
        return apply(Op.FLOOR_DIVIDE, other);
    }

    /** {@link #floorDivide(Operand)} with a number. Integers and bool are first made float64. */
    public final T floorDivide(double number) {
        return apply(Op.FLOOR_DIVIDE, number);
    }

    /** {@link #floorDivide(Operand)} with a whole number, which an integer type must hold. */
    public final T floorDivide(long number) {
        return apply(Op.FLOOR_DIVIDE, number);
    }

    /** What {@link #floorDivide} leaves, with the divisor's sign. */
    public final T remainder(Operand<?> other) {
        return apply(Op.REMAINDER, other);
    }

    /** {@link #remainder(Operand)} with a number. Integers and bool are first made float64. */
    public final T remainder(double number) {
        return apply(Op.REMAINDER, number);
    }

    /** {@link #remainder(Operand)} with a whole number, which an integer type must hold. */
    public final T remainder(long number) {
        return apply(Op.REMAINDER, number);
    }

    /**
     * This to the power of the other. Integers wrap, and bool gives int8.
     *
     * @throws ArithmeticException if an integer is raised to a negative integer
     */
    public final T pow(Operand<?> other) {
        return apply(Op.POW, other);
    }

    /** {@link #pow(Operand)} with a number. Integers and bool are first made float64. */
    public final T pow(double number) {
        return apply(Op.POW, number);
    }

    /** {@link #pow(Operand)} with a whole number, which an integer type must hold. */
    public final T pow(long number) {
        return apply(Op.POW, number);
    }

    /** The larger value, or NaN if either is. */
    public final T maximum(Operand<?> other) {
        return apply(Op.MAXIMUM, other);
    }

    /** {@link #maximum(Operand)} with a number. Integers and bool are first made float64. */
    public final T maximum(double number) {
        return apply(Op.MAXIMUM, number);
    }

    /** {@link #maximum(Operand)} with a whole number, which an integer type must hold. */
    public final T maximum(long number) {
        return apply(Op.MAXIMUM, number);
    }

    /** The smaller value, or NaN if either is. */
    public final T minimum(Operand<?> other) {
        return apply(Op.MINIMUM, other);
    }

    /** {@link #minimum(Operand)} with a number. Integers and bool are first made float64. */
    public final T minimum(double number) {
        return apply(Op.MINIMUM, number);
    }

    /** {@link #minimum(Operand)} with a whole number, which an integer type must hold. */
    public final T minimum(long number) {
        return apply(Op.MINIMUM, number);
    }

    /** Whether the values are equal, as bool. NaN equals nothing, and the two zeros are equal. */
    public final T equal(Operand<?> other) {
        return apply(Op.EQUAL, other);
    }

    /** {@link #equal(Operand)} with a number. Integers and bool are first made float64. */
    public final T equal(double number) {
        return apply(Op.EQUAL, number);
    }

    /** {@link #equal(Operand)} with a whole number, which need not fit the type. */
    public final T equal(long number) {
        return apply(Op.EQUAL, number);
    }

    /** Whether the values differ, as bool. NaN differs from everything. */
    public final T notEqual(Operand<?> other) {
        return apply(Op.NOT_EQUAL, other);
    }

    /** {@link #notEqual(Operand)} with a number. Integers and bool are first made float64. */
    public final T notEqual(double number) {
        return apply(Op.NOT_EQUAL, number);
    }

    /** {@link #notEqual(Operand)} with a whole number, which need not fit the type. */
    public final T notEqual(long number) {
        return apply(Op.NOT_EQUAL, number);
    }

    /** Whether this is below the other, as bool. It is false if either is NaN. */
    public final T less(Operand<?> other) {
        return apply(Op.LESS, other);
    }

    /** {@link #less(Operand)} with a number. Integers and bool are first made float64. */
    public final T less(double number) {
        return apply(Op.LESS, number);
    }

    /** {@link #less(Operand)} with a whole number, which need not fit the type. */
    public final T less(long number) {
        return apply(Op.LESS, number);
    }

    /** Whether this is at most the other, as bool. It is false if either is NaN. */
    public final T lessEqual(Operand<?> other) {
        return apply(Op.LESS_EQUAL, other);
    }

    /** {@link #lessEqual(Operand)} with a number. Integers and bool are first made float64. */
    public final T lessEqual(double number) {
        return apply(Op.LESS_EQUAL, number);
    }

    /** {@link #lessEqual(Operand)} with a whole number, which need not fit the type. */
    public final T lessEqual(long number) {
        return apply(Op.LESS_EQUAL, number);
    }

    /** Whether this is above the other, as bool. It is false if either is NaN. */
    public final T greater(Operand<?> other) {
        return apply(Op.GREATER, other);
    }

    /** {@link #greater(Operand)} with a number. Integers and bool are first made float64. */
    public final T greater(double number) {
        return apply(Op.GREATER, number);
    }

    /** {@link #greater(Operand)} with a whole number, which need not fit the type. */
    public final T greater(long number) {
        return apply(Op.GREATER, number);
    }

    /** Whether this is at least the other, as bool. It is false if either is NaN. */
    public final T greaterEqual(Operand<?> other) {
        return apply(Op.GREATER_EQUAL, other);
    }

    /** {@link #greaterEqual(Operand)} with a number. Integers and bool are first made float64. */
    public final T greaterEqual(double number) {
        return apply(Op.GREATER_EQUAL, number);
    }

    /** {@link #greaterEqual(Operand)} with a whole number, which need not fit the type. */
    public final T greaterEqual(long number) {
        return apply(Op.GREATER_EQUAL, number);
    }

    /** Whether both are true, as bool. Anything but zero is true. */
    public final T logicalAnd(Operand<?> other) {
        return apply(Op.LOGICAL_AND, other);
    }

    /** Whether at least one is true, as bool. Anything but zero is true. */
    public final T logicalOr(Operand<?> other) {
        return apply(Op.LOGICAL_OR, other);
    }

    /** Whether exactly one is true, as bool. Anything but zero is true. */
    public final T logicalXor(Operand<?> other) {
        return apply(Op.LOGICAL_XOR, other);
    }

    /**
     * The bits that are set in both.
     *
     * @throws IllegalArgumentException for a floating type
     */
    public final T bitwiseAnd(Operand<?> other) {
        return apply(Op.BITWISE_AND, other);
    }

    /** {@link #bitwiseAnd(Operand)} with a whole number, which an integer type must hold. */
    public final T bitwiseAnd(long number) {
        return apply(Op.BITWISE_AND, number);
    }

    /**
     * The bits that are set in either.
     *
     * @throws IllegalArgumentException for a floating type
     */
    public final T bitwiseOr(Operand<?> other) {
        return apply(Op.BITWISE_OR, other);
    }

    /** {@link #bitwiseOr(Operand)} with a whole number, which an integer type must hold. */
    public final T bitwiseOr(long number) {
        return apply(Op.BITWISE_OR, number);
    }

    /**
     * The bits that are set in exactly one.
     *
     * @throws IllegalArgumentException for a floating type
     */
    public final T bitwiseXor(Operand<?> other) {
        return apply(Op.BITWISE_XOR, other);
    }

    /** {@link #bitwiseXor(Operand)} with a whole number, which an integer type must hold. */
    public final T bitwiseXor(long number) {
        return apply(Op.BITWISE_XOR, number);
    }

    /**
     * The bits moved to the left. A count that is negative or too large shifts every bit out.
     *
     * @throws IllegalArgumentException for a floating type
     */
    public final T bitwiseLeftShift(Operand<?> other) {
        return apply(Op.BITWISE_LEFT_SHIFT, other);
    }

    /** {@link #bitwiseLeftShift(Operand)} with a whole number, which an integer type must hold. */
    public final T bitwiseLeftShift(long number) {
        return apply(Op.BITWISE_LEFT_SHIFT, number);
    }

    /**
     * The bits moved to the right, keeping the sign. A count that is negative or too large shifts every bit out.
     *
     * @throws IllegalArgumentException for a floating type
     */
    public final T bitwiseRightShift(Operand<?> other) {
        return apply(Op.BITWISE_RIGHT_SHIFT, other);
    }

    /** {@link #bitwiseRightShift(Operand)} with a whole number, which an integer type must hold. */
    public final T bitwiseRightShift(long number) {
        return apply(Op.BITWISE_RIGHT_SHIFT, number);
    }

    /**
     * The angle of the point whose y is this and whose x is {@code other}, from -pi to pi. It is a function of reals.
     */
    public final T atan2(Operand<?> other) {
        return apply(Op.ATAN2, other);
    }

    /** {@code sqrt(this^2 + other^2)}, with no overflow on the way. It is a function of reals. */
    public final T hypot(Operand<?> other) {
        return apply(Op.HYPOT, other);
    }

    /** This value's size with the other's sign. It is a function of reals. */
    public final T copysign(Operand<?> other) {
        return apply(Op.COPYSIGN, other);
    }

    /** {@code log(exp(this) + exp(other))}, with no overflow on the way. It is a function of reals. */
    public final T logaddexp(Operand<?> other) {
        return apply(Op.LOGADDEXP, other);
    }

    /** The next value of the floating type from this one in the direction of {@code other}. */
    public final T nextafter(Operand<?> other) {
        return apply(Op.NEXTAFTER, other);
    }

    /** The absolute value. That of an integer type's least value wraps. */
    public final T abs() {
        return apply(Op.ABS);
    }

    /**
     * The value with the other sign. Integers wrap.
     *
     * @throws IllegalArgumentException for bool
     */
    public final T negative() {
        return apply(Op.NEGATIVE);
    }

    /**
     * -1, 0, 1 or NaN, in the same type.
     *
     * @throws IllegalArgumentException for bool
     */
    public final T sign() {
        return apply(Op.SIGN);
    }

    /** Each value times itself. Integers wrap, and bool gives int8. */
    public final T square() {
        return apply(Op.SQUARE);
    }

    /** {@code 1 / x}, in the type that {@link #divide} gives. */
    public final T reciprocal() {
        return apply(Op.RECIPROCAL);
    }

    /** The square root. It is a function of reals. */
    public final T sqrt() {
        return apply(Op.SQRT);
    }

    /** e to the power of each value. It is a function of reals. */
    public final T exp() {
        return apply(Op.EXP);
    }

    /** {@code exp(x) - 1}, accurate near 0. It is a function of reals. */
    public final T expm1() {
        return apply(Op.EXPM1);
    }

    /** The natural logarithm, which is negative infinity at 0. It is a function of reals. */
    public final T log() {
        return apply(Op.LOG);
    }

    /** {@code log(1 + x)}, accurate near 0. It is a function of reals. */
    public final T log1p() {
        return apply(Op.LOG1P);
    }

    /** The logarithm to base 2. It is a function of reals. */
    public final T log2() {
        return apply(Op.LOG2);
    }

    /** The logarithm to base 10. It is a function of reals. */
    public final T log10() {
        return apply(Op.LOG10);
    }

    /** The sine of an angle in radians. It is a function of reals. */
    public final T sin() {
        return apply(Op.SIN);
    }

    /** The cosine of an angle in radians. It is a function of reals. */
    public final T cos() {
        return apply(Op.COS);
    }

    /** The tangent of an angle in radians. It is a function of reals. */
    public final T tan() {
        return apply(Op.TAN);
    }

    /** The arc sine, from -pi/2 to pi/2. It is a function of reals. */
    public final T asin() {
        return apply(Op.ASIN);
    }

    /** The arc cosine, from 0 to pi. It is a function of reals. */
    public final T acos() {
        return apply(Op.ACOS);
    }

    /** The arc tangent, from -pi/2 to pi/2. It is a function of reals. */
    public final T atan() {
        return apply(Op.ATAN);
    }

    /** The hyperbolic sine. It is a function of reals. */
    public final T sinh() {
        return apply(Op.SINH);
    }

    /** The hyperbolic cosine. It is a function of reals. */
    public final T cosh() {
        return apply(Op.COSH);
    }

    /** The hyperbolic tangent. It is a function of reals. */
    public final T tanh() {
        return apply(Op.TANH);
    }

    /** The inverse hyperbolic sine. It is a function of reals. */
    public final T asinh() {
        return apply(Op.ASINH);
    }

    /** The inverse hyperbolic cosine, for values from 1 up. It is a function of reals. */
    public final T acosh() {
        return apply(Op.ACOSH);
    }

    /** The inverse hyperbolic tangent, for values from -1 to 1. It is a function of reals. */
    public final T atanh() {
        return apply(Op.ATANH);
    }

    /** {@code 1 / (1 + exp(-x))}. It is a function of reals. */
    public final T sigmoid() {
        return apply(Op.SIGMOID);
    }

    /** {@code x} times the normal distribution function of {@code x}: the exact form, as in PyTorch. */
    public final T gelu() {
        return apply(Op.GELU);
    }

    /** The error function. It is a function of reals. */
    public final T erf() {
        return apply(Op.ERF);
    }

    /** {@code maximum(x, 0)}. */
    public final T relu() {
        return apply(Op.RELU);
    }

    /** The nearest whole number below or at each value, in the same type. */
    public final T floor() {
        return apply(Op.FLOOR);
    }

    /** The nearest whole number above or at each value, in the same type. */
    public final T ceil() {
        return apply(Op.CEIL);
    }

    /** The nearest whole number; ties go to the even one. */
    public final T round() {
        return apply(Op.ROUND);
    }

    /** Each value without its fraction, in the same type. */
    public final T trunc() {
        return apply(Op.TRUNC);
    }

    /** Whether each value is NaN, as bool. */
    public final T isnan() {
        return apply(Op.ISNAN);
    }

    /** Whether each value is an infinity, as bool. */
    public final T isinf() {
        return apply(Op.ISINF);
    }

    /** Whether each value is neither NaN nor an infinity, as bool. */
    public final T isfinite() {
        return apply(Op.ISFINITE);
    }

    /** Whether each value has its sign bit set, as bool. It is true for negative zero. */
    public final T signbit() {
        return apply(Op.SIGNBIT);
    }

    /** Whether each value is zero, as bool. */
    public final T logicalNot() {
        return apply(Op.LOGICAL_NOT);
    }

    /**
     * Every bit flipped. For bool it is the logical not.
     *
     * @throws IllegalArgumentException for a floating type
     */
    public final T bitwiseInvert() {
        return apply(Op.BITWISE_INVERT);
    }

    /** Takes {@code ifTrue} where this is not zero, and {@code ifFalse} elsewhere. */
    public final T where(Operand<?> ifTrue, Operand<?> ifFalse) {
        return finish(TypeRules.where(tree(), ifTrue.tree(), ifFalse.tree()));
    }

    /**
     * Limits the values to a range. NaN stays. The type is kept, except that floating bounds make integers floating.
     *
     * @throws IllegalArgumentException if a value would become a bound that its integer type cannot hold
     */
    public final T clip(Operand<?> min, Operand<?> max) {
        return finish(TypeRules.clip(tree(), min.tree(), max.tree()));
    }

    /**
     * Limits the values to a range, keeping the type. An infinite bound leaves that side open. An integer type rounds
     * its bounds inwards.
     *
     * @throws IllegalArgumentException if an integer type has no value in the range
     */
    public final T clip(double min, double max) {
        return finish(TypeRules.clip(tree(), min, max));
    }

    /** Like {@link #clip(double, double)}, and exact for every int64. */
    public final T clip(long min, long max) {
        return finish(TypeRules.clip(tree(), min, max));
    }
}
