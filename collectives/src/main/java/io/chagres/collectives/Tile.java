package io.chagres.collectives;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import io.chagres.tensor.DType;
import java.lang.foreign.MemorySegment;

/**
 * A few elements in an array, narrow types widened. The JIT vectorises loops over arrays with no flag, but not loops
 * over two segments, which might overlap. The copies stay in the first-level cache.
 */
final class Tile {
    static final int LENGTH = 1024;

    final float[] floats = new float[LENGTH];
    final double[] doubles = new double[LENGTH];
    final int[] ints = new int[LENGTH];
    final long[] longs = new long[LENGTH];
    private final short[] shorts = new short[LENGTH];
    private final byte[] bytes = new byte[LENGTH];

    void load(DType type, MemorySegment from, long at, int count) {
        switch (type) {
            case FLOAT32 -> MemorySegment.copy(from, JAVA_FLOAT_UNALIGNED, at, floats, 0, count);
            case FLOAT64 -> MemorySegment.copy(from, JAVA_DOUBLE_UNALIGNED, at, doubles, 0, count);
            case INT32 -> MemorySegment.copy(from, JAVA_INT_UNALIGNED, at, ints, 0, count);
            case INT64 -> MemorySegment.copy(from, JAVA_LONG_UNALIGNED, at, longs, 0, count);
            case INT16, FLOAT16, BFLOAT16 -> {
                MemorySegment.copy(from, JAVA_SHORT_UNALIGNED, at, shorts, 0, count);
                widenShorts(type, count);
            }
            case BOOL, UINT8, INT8 -> {
                MemorySegment.copy(from, JAVA_BYTE, at, bytes, 0, count);
                widenBytes(type, count);
            }
        }
    }

    void store(DType type, MemorySegment to, long at, int count) {
        switch (type) {
            case FLOAT32 -> MemorySegment.copy(floats, 0, to, JAVA_FLOAT_UNALIGNED, at, count);
            case FLOAT64 -> MemorySegment.copy(doubles, 0, to, JAVA_DOUBLE_UNALIGNED, at, count);
            case INT32 -> MemorySegment.copy(ints, 0, to, JAVA_INT_UNALIGNED, at, count);
            case INT64 -> MemorySegment.copy(longs, 0, to, JAVA_LONG_UNALIGNED, at, count);
            case INT16, FLOAT16, BFLOAT16 -> {
                narrowToShorts(type, count);
                MemorySegment.copy(shorts, 0, to, JAVA_SHORT_UNALIGNED, at, count);
            }
            case BOOL, UINT8, INT8 -> {
                narrowToBytes(type, count);
                MemorySegment.copy(bytes, 0, to, JAVA_BYTE, at, count);
            }
        }
    }

    void settleNans(int count) {
        for (int i = 0; i < count; i++) {
            floats[i] = Float.isNaN(floats[i]) ? Float.NaN : floats[i];
            doubles[i] = Double.isNaN(doubles[i]) ? Double.NaN : doubles[i];
        }
    }

    private void widenShorts(DType type, int count) {
        if (type == DType.FLOAT16) {
            for (int i = 0; i < count; i++) {
                floats[i] = Float.float16ToFloat(shorts[i]);
            }
        } else if (type == DType.BFLOAT16) {
            for (int i = 0; i < count; i++) {
                floats[i] = Float.intBitsToFloat(shorts[i] << 16);
            }
        } else {
            for (int i = 0; i < count; i++) {
                ints[i] = shorts[i];
            }
        }
    }

    private void narrowToShorts(DType type, int count) {
        if (type == DType.FLOAT16) {
            for (int i = 0; i < count; i++) {
                shorts[i] = Float.floatToFloat16(floats[i]);
            }
        } else if (type == DType.BFLOAT16) {
            // Rounds to nearest even. A settled NaN has no low bits to carry.
            for (int i = 0; i < count; i++) {
                int bits = Float.floatToRawIntBits(floats[i]);
                shorts[i] = (short) ((bits + 0x7fff + (bits >>> 16 & 1)) >>> 16);
            }
        } else {
            for (int i = 0; i < count; i++) {
                shorts[i] = (short) ints[i];
            }
        }
    }

    private void widenBytes(DType type, int count) {
        int mask = type == DType.INT8 ? -1 : 0xff;
        int most = type == DType.BOOL ? 1 : 0xff;
        for (int i = 0; i < count; i++) {
            ints[i] = Math.min(bytes[i] & mask, most);
        }
    }

    private void narrowToBytes(DType type, int count) {
        int most = type == DType.BOOL ? 1 : Integer.MAX_VALUE;
        for (int i = 0; i < count; i++) {
            bytes[i] = (byte) Math.min(ints[i], most);
        }
    }
}
