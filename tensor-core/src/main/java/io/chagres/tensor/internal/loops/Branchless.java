package io.chagres.tensor.internal.loops;

/**
 * Choices made with arithmetic on bits. On real data they go either way at random, and before a loop is optimized each
 * would be a branch that the processor often guesses wrong.
 */
final class Branchless {
    private Branchless() {}

    static byte toByte(boolean truth) {
        return (byte) (truth ? 1 : 0);
    }

    static byte toByte(byte truth) {
        return truth;
    }

    /** All ones if the bits are those of a number with its sign set, and not of NaN. */
    private static int negative(int bits) {
        return (bits & ((bits & Integer.MAX_VALUE) - 0x7f800000 - 1)) >> 31;
    }

    static float relu(float x) {
        int bits = Float.floatToRawIntBits(x);
        return Float.intBitsToFloat(bits & ~negative(bits));
    }

    /** Adding 0 turns the -0 of equal zeros into 0. */
    static byte less(float x, float y) {
        return (byte) -negative(Float.floatToRawIntBits(x - y + 0));
    }

    static float where(float truth, float x, float y) {
        return Float.intBitsToFloat(
                where(Float.floatToRawIntBits(truth) << 1, Float.floatToRawIntBits(x), Float.floatToRawIntBits(y)));
    }

    static int where(int truth, int x, int y) {
        return y ^ ((x ^ y) & ((truth | -truth) >> 31));
    }

    /** All ones if the bits are those of a number with its sign set, and not of NaN. */
    private static long negative(long bits) {
        return (bits & ((bits & Long.MAX_VALUE) - 0x7ff0000000000000L - 1)) >> 63;
    }

    static double relu(double x) {
        long bits = Double.doubleToRawLongBits(x);
        return Double.longBitsToDouble(bits & ~negative(bits));
    }

    /** Adding 0 turns the -0 of equal zeros into 0. */
    static byte less(double x, double y) {
        return (byte) -negative(Double.doubleToRawLongBits(x - y + 0));
    }

    static double where(double truth, double x, double y) {
        return Double.longBitsToDouble(where(
                Double.doubleToRawLongBits(truth) << 1, Double.doubleToRawLongBits(x), Double.doubleToRawLongBits(y)));
    }

    static long where(long truth, long x, long y) {
        return y ^ ((x ^ y) & ((truth | -truth) >> 63));
    }
}
