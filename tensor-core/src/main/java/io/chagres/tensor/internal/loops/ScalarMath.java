package io.chagres.tensor.internal.loops;

/** The functions that {@link Math} lacks, or whose special values differ from the array API standard's. */
final class ScalarMath {
    private static final double LN2 = 0.6931471805599453;

    private ScalarMath() {}

    /** Spreads eight bits over eight bytes, the lowest first. */
    static long bitsToBytes(long bits) {
        return ((((bits * 0x0101010101010101L) & 0x8040201008040201L) + 0x7f7f7f7f7f7f7f7fL) >>> 7)
                & 0x0101010101010101L;
    }

    /**
     * The largest or least of some floats, as the bits of a double, from the extremes of their bits as integers. Among
     * positive floats the bits rise with the value, and among negative ones they fall.
     */
    static long extreme(boolean largest, int high, int low, int unsignedHigh) {
        return extreme(
                largest, Float.intBitsToFloat(high), Float.intBitsToFloat(low), Float.intBitsToFloat(unsignedHigh));
    }

    /** The same for doubles. */
    static long extreme(boolean largest, long high, long low, long unsignedHigh) {
        return extreme(
                largest,
                Double.longBitsToDouble(high),
                Double.longBitsToDouble(low),
                Double.longBitsToDouble(unsignedHigh));
    }

    private static long extreme(boolean largest, double a, double b, double c) {
        return Double.doubleToLongBits(largest ? Math.max(Math.max(a, b), c) : Math.min(Math.min(a, b), c));
    }

    static double pow(double x, double y) {
        return x == 1 || (x == -1 && Double.isInfinite(y)) ? 1 : Math.pow(x, y);
    }

    static long pow(long x, long y) {
        if (y < 0) {
            throw new ArithmeticException(
                    "pow: an integer cannot be raised to the negative power " + y + "; cast it to a floating type");
        }
        long result = 1;
        for (; y != 0; y >>= 1, x *= x) {
            result *= (y & 1) != 0 ? x : 1;
        }
        return result;
    }

    static long floorDivide(long x, long y) {
        return y == 0 ? 0 : Math.floorDiv(x, y);
    }

    /** Works from the exact remainder, since the rounded quotient can land on a whole number from below. */
    static double floorDivide(double x, double y) {
        if (y == 0 || !Double.isFinite(x) || !Double.isFinite(y)) {
            return x / y;
        }
        double left = x % y;
        double quotient = Math.rint((x - left) / y) - (left != 0 && (left < 0) != (y < 0) ? 1 : 0);
        return quotient == 0 ? Math.copySign(0, x / y) : quotient;
    }

    static long remainder(long x, long y) {
        return y == 0 ? 0 : Math.floorMod(x, y);
    }

    static double remainder(double x, double y) {
        double left = x % y;
        if (left == 0) {
            return Math.copySign(0, y);
        }
        return (left < 0) != (y < 0) ? left + y : left;
    }

    /** For a size so large that adding 1 to its square changes nothing. */
    static double asinh(double x) {
        return Math.copySign(acosh(Math.abs(x)), x);
    }

    /** For an x as large. */
    static double acosh(double x) {
        return StrictMath.log(x) + LN2;
    }
}
