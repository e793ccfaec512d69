package io.chagres.sql.internal.decimal;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.Decimal;

/**
 * The sum of a partition's decimals, with no groups. Spark checks such a sum for overflow only at the partition's end, so
 * this one is exact at any size until then. For one thread.
 */
public final class DecimalTotal {
    private final int precision;
    private final int scale;
    /** The values that fit a long. It would take 2^64 of them to overflow this. */
    private long high;

    private long low;
    private BigDecimal large = BigDecimal.ZERO;

    public DecimalTotal(int precision, int scale) {
        this.precision = precision;
        this.scale = scale;
    }

    public void add(Decimal value) {
        long small = LongDecimals.unscaled(value, scale);
        if (small == LongDecimals.TOO_LARGE) {
            large = large.add(value.toJavaBigDecimal().setScale(scale, RoundingMode.HALF_UP));
        } else {
            low += small;
            high += (small >> 63) + WideDecimals.carry(low, small);
        }
    }

    /** The field becomes null if the sum has too many digits. */
    public void writeTo(UnsafeRow sums, int ordinal) {
        BigInteger small = new BigInteger(
                ByteBuffer.allocate(2 * Long.BYTES).putLong(high).putLong(low).array());
        sums.setDecimal(ordinal, Decimal.apply(new BigDecimal(small, scale).add(large)), precision);
    }
}
