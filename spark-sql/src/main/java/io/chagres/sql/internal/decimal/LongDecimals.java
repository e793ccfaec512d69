package io.chagres.sql.internal.decimal;

import java.math.BigInteger;
import org.apache.spark.sql.types.Decimal;

/**
 * Arithmetic on the unscaled values of decimals, for generated code. A result that does not fit a long is {@link
 * #TOO_LARGE}, and so is every result that depends on it.
 */
public final class LongDecimals {
    public static final long TOO_LARGE = Long.MIN_VALUE;

    /** Every number of so many digits fits a long. */
    static final int DIGITS = 18;

    private LongDecimals() {}

    static long powerOfTen(int exponent) {
        return BigInteger.TEN.pow(exponent).longValueExact();
    }

    public static long unscaled(Decimal value, int scale) {
        if (value.scale() != scale) {
            return TOO_LARGE;
        }
        return value.precision() <= DIGITS || value.toJavaBigDecimal().precision() <= DIGITS
                ? value.toUnscaledLong()
                : TOO_LARGE;
    }

    public static long add(long left, long right) {
        long sum = left + right;
        return left == TOO_LARGE || right == TOO_LARGE || ((left ^ sum) & (right ^ sum)) < 0 ? TOO_LARGE : sum;
    }

    /** Negating leaves {@link #TOO_LARGE} as it is. */
    public static long subtract(long left, long right) {
        return add(left, -right);
    }

    public static long multiply(long left, long right) {
        long product = left * right;
        return left == TOO_LARGE || right == TOO_LARGE || Math.multiplyHigh(left, right) != product >> 63
                ? TOO_LARGE
                : product;
    }

    /** Divides by a power of ten, and rounds a half away from zero, as Spark does. */
    public static long round(long value, long divisor) {
        if (value == TOO_LARGE) {
            return TOO_LARGE;
        }
        return value / divisor + (Math.abs(value % divisor) * 2 >= divisor ? Long.signum(value) : 0);
    }
}
