package io.chagres.tensor.internal.loops;

import io.chagres.tensor.DType;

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

    /** The loop of {@code nextafter} in float16 or bfloat16. A step in float32 would round back to where it began. */
    public static Loop nextAfter(DType type) {
        boolean brain = type == DType.BFLOAT16;
        return (out, o, a, p, b, q, _, _, n) -> {
            for (long at = 0; at < 2L * n; at += 2) {
                StridedMemory.set(
                        2,
                        out,
                        o + at,
                        nextAfter(
                                (short) StridedMemory.get(2, a, p + at),
                                (short) StridedMemory.get(2, b, q + at),
                                brain));
            }
        };
    }

    private static int nextAfter(short start, short direction, boolean brain) {
        float from = brain ? fromBfloat16(start) : Float.float16ToFloat(start);
        float to = brain ? fromBfloat16(direction) : Float.float16ToFloat(direction);
        if (Float.isNaN(from)) {
            return start;
        }
        if (Float.isNaN(to) || from == to) {
            return direction;
        }
        if (from == 0) {
            return (direction & 0x8000) | 1;
        }
        return (from < to) == (from > 0) ? start + 1 : start - 1;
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
