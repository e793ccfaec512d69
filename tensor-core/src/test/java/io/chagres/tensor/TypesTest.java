package io.chagres.tensor;

import static io.chagres.tensor.DType.BFLOAT16;
import static io.chagres.tensor.DType.BOOL;
import static io.chagres.tensor.DType.FLOAT16;
import static io.chagres.tensor.DType.FLOAT32;
import static io.chagres.tensor.DType.FLOAT64;
import static io.chagres.tensor.DType.INT16;
import static io.chagres.tensor.DType.INT32;
import static io.chagres.tensor.DType.INT64;
import static io.chagres.tensor.DType.INT8;
import static io.chagres.tensor.DType.UINT8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import java.lang.foreign.ValueLayout;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TypesTest {
    @Test
    void promotionIsNumPys() {
        List<DType> types = List.of(BOOL, UINT8, INT8, INT16, INT32, INT64, FLOAT16, BFLOAT16, FLOAT32, FLOAT64);
        // Each digit is a position in the list. NumPy has no bfloat16; its row follows the same rule.
        String[] table = {
            "0123456789", "1133456789", "2323456789", "3333458889", "4444459999",
            "5555559999", "6668996889", "7778998789", "8888998889", "9999999999"
        };
        for (int row = 0; row < 10; row++) {
            for (int column = 0; column < 10; column++) {
                assertThat(types.get(row).promote(types.get(column)))
                        .as("%s with %s", types.get(row), types.get(column))
                        .isEqualTo(types.get(table[row].charAt(column) - '0'));
            }
        }
    }

    @Test
    void castsTruncateWrapAndTest() {
        Tensor reals = Tensor.of(new double[] {-1.9, 0.5, 300, -0.0, Double.NaN});
        assertThat(reals.astype(INT32).toIntArray()).containsExactly(-1, 0, 300, 0, 0);
        assertThat(reals.astype(UINT8).toIntArray()).containsExactly(255, 0, 44, 0, 0);
        assertThat(reals.astype(BOOL).toIntArray()).containsExactly(1, 1, 1, 0, 1);
        assertThat(Tensor.of(new long[] {256, 0}).astype(BOOL).toIntArray()).containsExactly(1, 0);
        assertThat(Tensor.of(new long[] {Long.MAX_VALUE}).flip().copy().getLong(0))
                .isEqualTo(Long.MAX_VALUE);
    }

    @Test
    void integersRoundOnce() {
        long[] values = {
            (1L << 60) + (1L << 36) + 1, -(1L << 60) - (1L << 36) - 1, (1L << 60) + (1L << 36), Long.MIN_VALUE
        };
        for (long value : values) {
            assertThat(Tensor.of(new long[] {value}).toFloatArray()).containsExactly((float) value);
            assertThat(Tensor.of(new long[] {value}).toDoubleArray()).containsExactly((double) value);
        }
    }

    /** Every finite value, the midpoint to the next one, and the doubles on either side of that midpoint. */
    @ParameterizedTest
    @EnumSource(names = {"FLOAT16", "BFLOAT16"})
    void halfTypesRoundToNearestEvenOnce(DType half) {
        int finite = half == FLOAT16 ? 0x7c00 : 0x7f80;
        Tensor all = Tensor.zeros(half, finite + 1);
        for (int bits = 0; bits <= finite; bits++) {
            all.segment().setAtIndex(ValueLayout.JAVA_SHORT, bits, (short) bits);
        }
        double[] exact = all.toDoubleArray();
        assertThat(exact[half == FLOAT16 ? 0x3c00 : 0x3f80]).isEqualTo(1);
        assertThat(exact[finite]).isInfinite();
        double[] inputs = new double[4 * finite];
        double[] expected = new double[4 * finite];
        for (int bits = 0; bits < finite; bits++) {
            double gap = bits + 1 < finite ? exact[bits + 1] - exact[bits] : exact[bits] - exact[bits - 1];
            double middle = exact[bits] + gap / 2;
            double[] in = {exact[bits], Math.nextDown(middle), middle, -Math.nextUp(middle)};
            double[] out = {exact[bits], exact[bits], exact[bits + bits % 2], -exact[bits + 1]};
            System.arraycopy(in, 0, inputs, 4 * bits, 4);
            System.arraycopy(out, 0, expected, 4 * bits, 4);
        }
        assertThat(Arrays.mismatch(Tensor.of(inputs).astype(half).toDoubleArray(), expected))
                .isEqualTo(-1);
        assertThat(Samples.as(half, Double.NaN)).isNaN();
        assertThat(Samples.as(half, 1e300)).isInfinite();
    }

    @ParameterizedTest
    @EnumSource(names = {"FLOAT16", "BFLOAT16", "FLOAT32", "FLOAT64"})
    void randomTensorsFollowTheirSeedAndDistribution(DType dtype) {
        double[] uniform =
                Tensor.uniform(dtype, new SplittableRandom(1), 100, 100).toDoubleArray();
        assertThat(uniform)
                .isEqualTo(
                        Tensor.uniform(dtype, new SplittableRandom(1), 10_000).toDoubleArray());
        assertThat(Arrays.stream(uniform).allMatch(value -> value >= 0 && value < 1))
                .isTrue();
        assertThat(Arrays.stream(uniform).sum()).isCloseTo(5000, within(150.0));
        Tensor normal = Tensor.normal(dtype, new SplittableRandom(1), 10_000).astype(FLOAT64);
        assertThat(normal.sum().item()).isCloseTo(0, within(400.0));
        assertThat(normal.matmul(normal).item()).isCloseTo(10_000, within(600.0));
        assertThatThrownBy(() -> Tensor.normal(INT32, new SplittableRandom(1))).hasMessageContaining("int32");
    }
}
