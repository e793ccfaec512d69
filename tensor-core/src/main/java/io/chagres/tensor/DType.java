package io.chagres.tensor;

import java.util.Locale;

/** The type of a tensor's elements, which are stored in the machine's byte order. */
public enum DType {
    /** One byte. Any value but 0 is true. */
    BOOL(1, 1),
    UINT8(1, 8),
    INT8(1, 7),
    INT16(2, 15),
    INT32(4, 31),
    INT64(8, 63),
    FLOAT16(2, 11),
    /** The upper half of a float32. */
    BFLOAT16(2, 8),
    FLOAT32(4, 24),
    FLOAT64(8, 53);

    private final int byteSize;

    /** The binary digits that it holds exactly, without the sign. */
    final int digits;

    DType(int byteSize, int digits) {
        this.byteSize = byteSize;
        this.digits = digits;
    }

    /** The size of one element. */
    public int byteSize() {
        return byteSize;
    }

    public boolean isFloating() {
        return this == FLOAT16 || this == BFLOAT16 || this == FLOAT32 || this == FLOAT64;
    }

    /** The type of a result from both: as in NumPy, the smallest that holds all their values, else float64. */
    public DType promote(DType other) {
        if (holds(other)) {
            return this;
        }
        if (other.holds(this)) {
            return other;
        }
        if (!isFloating() && !other.isFloating()) {
            return INT16; // Only uint8 and int8 get here.
        }
        return FLOAT32.holds(this) && FLOAT32.holds(other) ? FLOAT32 : FLOAT64;
    }

    private boolean holds(DType other) {
        if (this == other) {
            return true;
        }
        if (other.isFloating()) {
            return isFloating() && byteSize > other.byteSize;
        }
        return digits >= other.digits && (this != UINT8 || other == BOOL);
    }

    /** The name that NumPy uses, such as {@code float32}. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
