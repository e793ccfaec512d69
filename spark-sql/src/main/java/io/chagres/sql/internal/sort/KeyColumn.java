package io.chagres.sql.internal.sort;

import io.chagres.sql.internal.decimal.WideDecimals;
import java.io.Serializable;
import java.nio.ByteBuffer;
import org.apache.spark.sql.catalyst.expressions.NullsFirst$;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;

/**
 * One sort key of a row, as words whose signed order is Spark's order. A null is the least or the greatest word.
 *
 * <p>Most keys are one word. Bytes are seven to a word, whose last byte tells how many were left. A wide decimal is two
 * words. A long has a second word only where its first is that of a null, to tell the two apart. The part is the offset
 * in the bytes, or the number of the word.
 */
final class KeyColumn implements Serializable {
    /** The part after the last. */
    static final int DONE = -1;

    private static final long serialVersionUID = 1L;
    private static final int WORD_BYTES = 7;
    /** The last byte of a word of bytes counts from 1, so that no such word is that of a null. */
    private static final int MORE_BYTES = WORD_BYTES + 2;

    private final KeyKind kind;
    private final int ordinal;
    private final int slot;
    private final long flip;
    private final long nullWord;

    KeyColumn(KeyKind kind, int ordinal, int fields, SortOrder order) {
        this.kind = kind;
        this.ordinal = ordinal;
        this.slot = UnsafeRow.calculateBitSetWidthInBytes(fields) + ordinal * Long.BYTES;
        this.flip = order.isAscending() ? 0 : -1;
        this.nullWord = order.nullOrdering() instanceof NullsFirst$ ? Long.MIN_VALUE : Long.MAX_VALUE;
    }

    /** The row starts at {@code row} in a little-endian buffer. */
    long word(ByteBuffer bytes, int row, int part) {
        if ((bytes.get(row + (ordinal >>> 3)) >> (ordinal & 7) & 1) != 0) {
            return nullWord;
        }
        long field = bytes.getLong(row + slot);
        if (kind == KeyKind.LONG) {
            return part == 0 ? field ^ flip : 0;
        }
        return flip
                ^ (kind == KeyKind.BYTES
                        ? ofBytes(bytes, start(row, field) + part, (int) field - part)
                        : ofOther(bytes, row, field, part));
    }

    private static int start(int row, long field) {
        return row + (int) (field >>> 32);
    }

    private long ofOther(ByteBuffer bytes, int row, long field, int part) {
        return switch (kind) {
            case BYTE -> (byte) field;
            case SHORT -> (short) field;
            case INT -> (int) field;
            case FLOAT -> ofFloat(Float.intBitsToFloat((int) field));
            case DOUBLE -> ofDouble(Double.longBitsToDouble(field));
            default -> ofWideDecimal(bytes, start(row, field), (int) field, part);
        };
    }

    /** Adding zero makes the two zeros one, and the bits of every NaN are the same, above infinity. */
    private static long ofDouble(double value) {
        long bits = Double.doubleToLongBits(value + 0.0);
        return bits ^ (bits >> 63 & Long.MAX_VALUE);
    }

    private static long ofFloat(float value) {
        int bits = Float.floatToIntBits(value + 0.0f);
        return bits ^ (bits >> 31 & Integer.MAX_VALUE);
    }

    private static long ofBytes(ByteBuffer bytes, int at, int left) {
        long word;
        if (left > WORD_BYTES) {
            word = (Long.reverseBytes(bytes.getLong(at)) & ~0xFFL) | MORE_BYTES;
        } else if (left > 0) {
            // Read backwards from the end, where the row's own header keeps the read inside the row.
            word = Long.reverseBytes(bytes.getLong(at + left - Long.BYTES) >>> (Long.SIZE - Byte.SIZE * left))
                    | (left + 1);
        } else {
            word = 1;
        }
        return word ^ Long.MIN_VALUE;
    }

    private static long ofWideDecimal(ByteBuffer bytes, int at, int size, int part) {
        long first = bytes.getLong(at);
        return part == 0
                ? WideDecimals.high(first, size)
                : WideDecimals.low(first, bytes.getLong(at + size - Long.BYTES), size) ^ Long.MIN_VALUE;
    }

    /** The part that follows this word. */
    int next(int part, long word) {
        return switch (kind) {
            case LONG -> part == 0 && word == nullWord ? 1 : DONE;
            case WIDE_DECIMAL -> part == 0 && word != nullWord ? 1 : DONE;
            case BYTES -> word != nullWord && ((word ^ flip) & 0xFF) == MORE_BYTES ? part + WORD_BYTES : DONE;
            default -> DONE;
        };
    }

    boolean hasBytes() {
        return kind == KeyKind.BYTES;
    }

    /** How many bytes from {@code part} on two keys of bytes share, up to {@code most}. Neither is null. */
    int sharedBytes(ByteBuffer bytes, int row, ByteBuffer otherBytes, int otherRow, int part, int most) {
        long field = bytes.getLong(row + slot);
        long otherField = otherBytes.getLong(otherRow + slot);
        int at = start(row, field) + part;
        int otherAt = start(otherRow, otherField) + part;
        int limit = Math.min(most, Math.min((int) field, (int) otherField) - part);
        int shared = 0;
        for (; shared + Long.BYTES <= limit; shared += Long.BYTES) {
            long difference = bytes.getLong(at + shared) ^ otherBytes.getLong(otherAt + shared);
            if (difference != 0) {
                return shared + (Long.numberOfTrailingZeros(difference) >>> 3);
            }
        }
        while (shared < limit && bytes.get(at + shared) == otherBytes.get(otherAt + shared)) {
            shared++;
        }
        return shared;
    }
}
