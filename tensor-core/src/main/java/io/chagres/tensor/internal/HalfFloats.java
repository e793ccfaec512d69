package io.chagres.tensor.internal;

/**
 * Rounding to the 16-bit floating types. Rounding to nearest twice can be wrong at a tie, so each step but the last
 * rounds to odd, which keeps the fact that something was cut off.
 */
public final class HalfFloats {
    private HalfFloats() {}

    public static short toFloat16(double value) {
        return Float.floatToFloat16(toOddFloat(value));
    }

    public static short toBfloat16(double value) {
        int bits = Float.floatToRawIntBits(toOddFloat(value));
        int upper = bits >>> 16;
        return (short) (Double.isNaN(value) ? upper | 0x40 : (bits + 0x7fff + (upper & 1)) >>> 16);
    }

    public static float fromBfloat16(short bits) {
        return Float.intBitsToFloat(bits << 16);
    }

    /** A double that rounds to any narrower floating type as the integer itself would. */
    public static double toOddDouble(long value) {
        long low = value & 0x7ff;
        boolean exact = low == 0 || (value > -(1L << 53) && value < 1L << 53);
        return (double) (exact ? value : (value - low) | 0x800);
    }

    private static float toOddFloat(double value) {
        float nearest = (float) value;
        if (nearest == value || Double.isNaN(value)) {
            return nearest;
        }
        int bits = Float.floatToRawIntBits(nearest);
        return Float.intBitsToFloat((Math.abs(nearest) > Math.abs(value) ? bits - 1 : bits) | 1);
    }
}
