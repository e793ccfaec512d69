package io.chagres.ffi.verbs;

import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;

/** Conversions between Java's numbers and the narrow or coded ones in the C structs. */
final class Ranges {
    static final ValueLayout.OfLong GID_HALF = ValueLayout.JAVA_LONG_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);

    private Ranges() {}

    static byte u8(String what, int value) {
        if (value >>> Byte.SIZE != 0) {
            throw new IllegalArgumentException(what + " " + value + " is not between 0 and 255");
        }
        return (byte) value;
    }

    static int u32(String what, long value) {
        if (value >>> Integer.SIZE != 0) {
            throw new IllegalArgumentException(what + " " + value + " does not fit in 32 bits");
        }
        return (int) value;
    }

    /** {@code ibv_mtu} counts from 1 for 256 bytes. */
    static int mtuBytes(int code) {
        return 128 << code;
    }

    static int mtuCode(int bytes) {
        return Integer.numberOfTrailingZeros(bytes / 128);
    }
}
