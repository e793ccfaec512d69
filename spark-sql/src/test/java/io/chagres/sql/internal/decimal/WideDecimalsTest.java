package io.chagres.sql.internal.decimal;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.List;
import java.util.Random;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.expressions.codegen.UnsafeRowWriter;
import org.apache.spark.sql.types.Decimal;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The oracle is {@link BigDecimal}, and the bytes that Spark's own writer gives for the result. */
class WideDecimalsTest {
    private static BigInteger value(Random random, int precision) {
        BigInteger limit = BigInteger.TEN.pow(precision);
        BigInteger size = switch (random.nextInt(3)) {
            case 0 ->
                BigInteger.ONE
                        .shiftLeft(random.nextInt(127))
                        .subtract(BigInteger.valueOf(random.nextInt(2)))
                        .mod(limit);
            case 1 -> limit.subtract(BigInteger.valueOf(random.nextInt(1, 3)));
            default -> new BigInteger(random.nextInt(128), random).mod(limit);
        };
        return random.nextBoolean() ? size : size.negate();
    }

    private static UnsafeRow row(BigInteger value, int precision) {
        UnsafeRowWriter writer = new UnsafeRowWriter(1);
        writer.resetRowWriter();
        writer.write(0, Decimal.apply(new BigDecimal(value, 2)), precision, 2);
        return writer.getRow().copy();
    }

    @ParameterizedTest
    @ValueSource(ints = {19, 20, 25, 38})
    void aSumHasSparksBytesAndOverflowsWhereSparksDoes(int precision) {
        Random random = new Random(precision);
        for (int i = 0; i < 20_000; i++) {
            BigInteger left = value(random, precision);
            BigInteger right = value(random, precision);
            UnsafeRow expected = row(left.add(right), precision);
            UnsafeRow added = row(left, precision);
            WideDecimals.add(added, 0, precision, 2, Decimal.apply(new BigDecimal(right, 2)));
            UnsafeRow merged = row(left, precision);
            WideDecimals.merge(merged, 0, precision, 2, row(right, precision), 0);
            assertThat(List.of(added, merged)).as("%s + %s", left, right).containsOnly(expected);
            assertThat(WideDecimals.read(added, 0, precision, 2)).isEqualTo(expected.getDecimal(0, precision, 2));
        }
    }

    @Test
    void aTotalMayOverflowOnTheWay() {
        Random random = new Random(1);
        DecimalTotal total = new DecimalTotal(38, 2);
        BigInteger expected = BigInteger.ZERO;
        for (int i = 0; i < 20_000; i++) {
            BigInteger value = value(random, random.nextInt(100) == 0 ? 38 : 18);
            total.add(Decimal.apply(new BigDecimal(value, 2)));
            expected = expected.add(value);
            UnsafeRow sums = row(BigInteger.ZERO, 38);
            total.writeTo(sums, 0);
            assertThat(sums).isEqualTo(row(expected, 38));
        }
    }

    @Test
    void arithmeticOnLongsIsExactOrSaysThatItIsNot() {
        Random random = new Random(2);
        for (int i = 0; i < 20_000; i++) {
            long left = random.nextLong() >> random.nextInt(64);
            long right = random.nextLong() >> random.nextInt(64);
            BigDecimal exact = BigDecimal.valueOf(left);
            assertThat(LongDecimals.add(left, right)).isEqualTo(narrow(exact.add(BigDecimal.valueOf(right))));
            assertThat(LongDecimals.subtract(left, right)).isEqualTo(narrow(exact.subtract(BigDecimal.valueOf(right))));
            assertThat(LongDecimals.multiply(left, right)).isEqualTo(narrow(exact.multiply(BigDecimal.valueOf(right))));
            int digits = random.nextInt(1, 19);
            assertThat(LongDecimals.round(left, LongDecimals.powerOfTen(digits)))
                    .isEqualTo(narrow(exact.movePointLeft(digits).setScale(0, RoundingMode.HALF_UP)));
        }
    }

    private static long narrow(BigDecimal exact) {
        return exact.toBigInteger().bitLength() < Long.SIZE ? exact.longValue() : LongDecimals.TOO_LARGE;
    }
}
