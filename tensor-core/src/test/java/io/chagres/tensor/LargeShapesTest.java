package io.chagres.tensor;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.Scope;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The paths that only large tensors take: products in panels, transposing in blocks, and the change to vector loops. */
class LargeShapesTest {
    private final SplittableRandom random = new SplittableRandom(1);

    /** Small whole numbers, so that every sum is exact in any order. */
    private Tensor whole(DType dtype, long rows, long columns, boolean turned) {
        Tensor values = Tensor.uniform(DType.FLOAT32, random, turned ? columns : rows, (turned ? rows : columns) + 3)
                .multiply(7)
                .floor()
                .subtract(3)
                .astype(dtype)
                .narrow(1, 2, turned ? rows : columns);
        return turned ? values.matrixTranspose() : values;
    }

    /** A batch of one is never cut into panels. */
    private static void assertProductIsRight(Tensor a, Tensor b) {
        Tensor expected = a.expandDims(0).matmul(b.expandDims(0)).select(0, 0);
        assertThat(a.matmul(b).notEqual(expected).sum().getLong()).isZero();
    }

    @ParameterizedTest
    @CsvSource({"20001, 200, 9", "9, 200, 20001", "9, 20001, 200", "200, 20001, 9", "3, 3800003, 3"})
    void aThinProduct(long rows, long depth, long columns) {
        for (int form = 0; form < 4; form++) {
            try (Scope scope = Scope.open()) {
                DType dtype = form == 3 ? DType.FLOAT64 : DType.FLOAT32;
                assertProductIsRight(whole(dtype, rows, depth, form % 2 == 1), whole(dtype, depth, columns, form > 1));
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"385, 300, true", "801, 200, false", "1603, 192, true"})
    void aMatrixTimesItsTranspose(long side, long depth, boolean turned) {
        try (Scope scope = Scope.open()) {
            Tensor a = whole(DType.FLOAT32, side, depth, turned);
            assertProductIsRight(a, a.matrixTranspose());
            assertProductIsRight(a, a.narrow(0, 0, side - 1).matrixTranspose());
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"INT16", "INT32", "FLOAT32", "FLOAT64"})
    void aTransposedOperand(DType dtype) {
        try (Scope scope = Scope.open()) {
            Tensor base = Tensor.arange(DType.INT32, 0, 2 * 531 * 301, 1)
                    .remainder(30011)
                    .astype(dtype)
                    .reshape(2, 531, 301);
            for (Tensor turned : List.of(
                    base.matrixTranspose(),
                    base.flip(1).matrixTranspose(),
                    base.flip(2).permute(2, 0, 1))) {
                long[] copied = turned.copy().toLongArray();
                long[] negated = turned.negative().toLongArray();
                for (int i = 0; i < copied.length; i += 7) {
                    long row = i / turned.size(2);
                    long expected = turned.getLong(row / turned.size(1), row % turned.size(1), i % turned.size(2));
                    if (copied[i] != expected || negated[i] != -expected) {
                        throw new AssertionError("element " + i + " of " + Arrays.toString(turned.shape()));
                    }
                }
            }
        }
    }
}
