package io.chagres.sql.internal.decimal;

import io.chagres.shuffle.internal.format.Bytes;
import java.math.BigInteger;
import java.math.RoundingMode;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/**
 * Decimals of more than 18 digits, where they lie in a row. Spark keeps the unscaled value in 16 bytes after the row's
 * fields, as the fewest big-endian bytes that hold it. Here it is added as two longs, with no {@code BigDecimal}.
 *
 * <p>A sum is a field of an aggregation buffer on the heap. As in Spark's hash aggregation, it turns null as soon as it
 * has more digits than its type, and stays null.
 */
public final class WideDecimals {
    public static final int MAX_DIGITS = 38;

    private static final long[] LIMIT_HIGH = new long[MAX_DIGITS + 1];
    private static final long[] LIMIT_LOW = new long[MAX_DIGITS + 1];

    static {
        for (int digits = 0; digits <= MAX_DIGITS; digits++) {
            BigInteger limit = BigInteger.TEN.pow(digits);
            LIMIT_HIGH[digits] = limit.shiftRight(Long.SIZE).longValue();
            LIMIT_LOW[digits] = limit.longValue();
        }
    }

    private WideDecimals() {}

    public static boolean isWide(DataType type) {
        return type instanceof DecimalType decimal && decimal.precision() > LongDecimals.DIGITS;
    }

    /** {@code first} is the value's first eight bytes, read as a little-endian long. */
    public static long high(long first, int size) {
        return Long.reverseBytes(first) >> (size <= Long.BYTES ? 63 : 2 * Long.SIZE - Byte.SIZE * size);
    }

    /** {@code last} is the eight bytes that end where the value does. */
    public static long low(long first, long last, int size) {
        return size <= Long.BYTES
                ? Long.reverseBytes(first) >> (Long.SIZE - Byte.SIZE * size)
                : Long.reverseBytes(last);
    }

    /** Where the value starts in the row's array. */
    private static int start(UnsafeRow row, long field) {
        return (int) (row.getBaseOffset() - Platform.BYTE_ARRAY_OFFSET + (field >>> 32));
    }

    /** A field of a row on the heap, or null. A small value is held as a long, on which Spark's own code is faster. */
    public static @Nullable Decimal read(UnsafeRow row, int ordinal, int precision, int scale) {
        long field = row.getLong(ordinal);
        if (row.isNullAt(ordinal) || (int) field >= Long.BYTES || scale < 0 || scale > LongDecimals.DIGITS) {
            return row.getDecimal(ordinal, precision, scale);
        }
        return Decimal.apply(
                low(Bytes.getLong((byte[]) row.getBaseObject(), start(row, field)), 0, (int) field), precision, scale);
    }

    public static void add(UnsafeRow sums, int ordinal, int precision, int scale, Decimal value) {
        long small = LongDecimals.unscaled(value, scale);
        if (small != LongDecimals.TOO_LARGE) {
            add(sums, ordinal, precision, small >> 63, small);
        } else {
            BigInteger large = value.toJavaBigDecimal()
                    .setScale(scale, RoundingMode.HALF_UP)
                    .unscaledValue();
            add(sums, ordinal, precision, large.shiftRight(Long.SIZE).longValue(), large.longValue());
        }
    }

    /** Adds another sum, which is null if it has overflowed. */
    public static void merge(UnsafeRow sums, int ordinal, int precision, int scale, @Nullable Decimal other) {
        if (other == null) {
            sums.setDecimal(ordinal, null, precision);
        } else {
            add(sums, ordinal, precision, scale, other);
        }
    }

    /** Adds the sum that is a field of another row. */
    public static void merge(
            UnsafeRow sums, int ordinal, int precision, int scale, InternalRow other, int otherOrdinal) {
        if (other.isNullAt(otherOrdinal)) {
            sums.setDecimal(ordinal, null, precision);
        } else if (other instanceof UnsafeRow row && row.getBaseObject() instanceof byte[] bytes) {
            long field = row.getLong(otherOrdinal);
            int at = start(row, field);
            int size = (int) field;
            long first = Bytes.getLong(bytes, at);
            add(
                    sums,
                    ordinal,
                    precision,
                    high(first, size),
                    low(first, Bytes.getLong(bytes, at + size - Long.BYTES), size));
        } else {
            add(sums, ordinal, precision, scale, other.getDecimal(otherOrdinal, precision, scale));
        }
    }

    private static void add(UnsafeRow sums, int ordinal, int precision, long addedHigh, long addedLow) {
        if (sums.isNullAt(ordinal)) {
            return;
        }
        byte[] bytes = (byte[]) sums.getBaseObject();
        long field = sums.getLong(ordinal);
        int at = start(sums, field);
        int size = (int) field;
        long first = Bytes.getLong(bytes, at);
        long low = low(first, size > Long.BYTES ? Bytes.getLong(bytes, at + size - Long.BYTES) : 0, size) + addedLow;
        long high = high(first, size) + addedHigh + carry(low, addedLow);
        int newSize = high == low >> 63 ? writeSmall(bytes, at, low) : writeLarge(bytes, at, high, low, precision);
        if (newSize == 0) {
            sums.setDecimal(ordinal, null, precision);
        } else if (newSize != size) {
            sums.setLong(ordinal, field - size + newSize);
        }
    }

    /** 1 if the unsigned addition that gave {@code sum} wrapped around, else 0. */
    static long carry(long sum, long added) {
        long before = sum - added;
        return ((before & added) | ((before | added) & ~sum)) >>> 63;
    }

    /** Every long has fewer digits than a wide type. */
    private static int writeSmall(byte[] bytes, int at, long value) {
        int size = (Long.SIZE - Long.numberOfLeadingZeros(value ^ value >> 63)) / Byte.SIZE + 1;
        Bytes.putLong(bytes, at, Long.reverseBytes(value << (Long.SIZE - Byte.SIZE * size)));
        Bytes.putLong(bytes, at + Long.BYTES, 0);
        return size;
    }

    /** Returns the size, or 0 if the value has too many digits. A sum that wrapped around has too many as well. */
    private static int writeLarge(byte[] bytes, int at, long high, long low, int precision) {
        long magnitudeLow = high < 0 ? -low : low;
        long magnitudeHigh = high < 0 ? ~high + (low == 0 ? 1 : 0) : high;
        int order = Long.compareUnsigned(magnitudeHigh, LIMIT_HIGH[precision]);
        if (order > 0 || (order == 0 && Long.compareUnsigned(magnitudeLow, LIMIT_LOW[precision]) >= 0)) {
            return 0;
        }
        int size = (2 * Long.SIZE - Long.numberOfLeadingZeros(high ^ high >> 63)) / Byte.SIZE + 1;
        int shift = 2 * Long.SIZE - Byte.SIZE * size;
        Bytes.putLong(bytes, at, Long.reverseBytes(shift == 0 ? high : high << shift | low >>> (Long.SIZE - shift)));
        Bytes.putLong(bytes, at + Long.BYTES, Long.reverseBytes(low << shift));
        return size;
    }
}
