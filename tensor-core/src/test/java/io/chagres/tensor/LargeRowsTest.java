package io.chagres.tensor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntSupplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Operations on rows against their definitions, at the sizes where they change from one method to another. */
class LargeRowsTest {
    @ParameterizedTest
    @CsvSource({"1, 1", "1100, 3", "40, 1000", "5, 4096", "3, 4097", "3, 20000", "2, 131073"})
    void reductionsAndSoftmaxFollowTheirDefinitions(int rows, int length) {
        for (DType type : List.of(DType.FLOAT32, DType.FLOAT64)) {
            try (Scope scope = Scope.open()) {
                Tensor x = Tensor.normal(type, new SplittableRandom(length), rows + 1, length)
                        .narrow(0, 1, rows);
                List<Tensor> results = List.of(x.sum(1), x.mean(1), x.var(1), x.max(1), x.argmax(1), x.logsumexp(1));
                Tensor softmax = x.softmax(1);
                Tensor logSoftmax = x.logSoftmax(1);
                double error = type == DType.FLOAT32 ? 1e-5 : 1e-12;
                for (int row : new int[] {0, rows / 2, rows - 1}) {
                    double[] values = x.select(0, row).toDoubleArray();
                    double[] expected = statistics(values);
                    for (int i = 0; i < expected.length; i++) {
                        assertThat(results.get(i).getDouble(row))
                                .as("%s, result %s", type, i)
                                .isCloseTo(expected[i], within(i == 0 ? 100 * error : error));
                    }
                    double[] logs = Arrays.stream(values)
                            .map(value -> value - expected[5])
                            .toArray();
                    assertThat(distance(logSoftmax.select(0, row), logs)).isLessThan(error);
                    assertThat(distance(softmax.select(0, row).log(), logs)).isLessThan(error);
                }
            }
        }
    }

    @Test
    void manyDotProductsNeedFarLessMemoryThanTheirOperands() {
        try (Scope operands = Scope.open()) {
            Tensor x = Tensor.normal(DType.FLOAT32, new SplittableRandom(1), 5001, 700);
            Tensor y = x.flip(0);
            float[] expected = x.multiply(y).sum(1).toFloatArray();
            try (Budget budget = Budget.root().child("vecdot", 3 << 20);
                    Scope scope = Scope.open(budget)) {
                assertThat(x.vecdot(y).toFloatArray()).isEqualTo(expected);
            }
        }
    }

    private static double distance(Tensor actual, double[] expected) {
        double[] values = actual.toDoubleArray();
        return IntStream.range(0, expected.length)
                .mapToDouble(i -> Math.abs(values[i] - expected[i]))
                .max()
                .orElseThrow();
    }

    private static double[] statistics(double[] values) {
        double sum = Arrays.stream(values).sum();
        double mean = sum / values.length;
        double largest = Arrays.stream(values).max().orElseThrow();
        return new double[] {
            sum,
            mean,
            Arrays.stream(values).map(value -> (value - mean) * (value - mean)).sum() / values.length,
            largest,
            IntStream.range(0, values.length)
                    .filter(i -> values[i] == largest)
                    .findFirst()
                    .orElseThrow(),
            Math.log(Arrays.stream(values).map(Math::exp).sum())
        };
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 5, 16, 17, 18, 35, 600})
    void aSumDownTheColumnsHasEveryRowOnce(int rows) {
        try (Scope scope = Scope.open()) {
            Tensor whole = Tensor.arange(DType.INT64, 0, 3L * rows * 50, 1).reshape(3, rows, 50);
            List<UnaryOperator<Tensor>> views = List.of(x -> x, x -> x.flip(1), x -> x.narrow(1, 1, rows - 1));
            for (UnaryOperator<Tensor> view : views) {
                Tensor x = view.apply(whole);
                Tensor real = view.apply(whole.astype(DType.FLOAT64));
                assertThat(real.sum(0, 1).toLongArray()).isEqualTo(x.sum(0, 1).toLongArray());
                assertThat(real.sum(1).toLongArray()).isEqualTo(x.sum(1).toLongArray());
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {127, 128, 300, 1000, 5000, 40_000})
    void sortTakesAnySpreadOfValues(int length) {
        SplittableRandom random = new SplittableRandom(length);
        List<IntSupplier> spreads = List.of(
                random::nextInt,
                () -> 7,
                () -> random.nextInt(-3, 4),
                () -> random.nextInt() >> random.nextInt(32),
                () -> random.nextInt(50) > 0
                        ? random.nextInt(500)
                        : random.nextBoolean() ? Integer.MIN_VALUE : Integer.MAX_VALUE);
        for (IntSupplier spread : spreads) {
            try (Scope scope = Scope.open()) {
                int[] values = IntStream.generate(spread).limit(length).toArray();
                Tensor x = Tensor.of(values);
                Arrays.sort(values);
                assertThat(x.sort(0).toIntArray()).isEqualTo(values);
                assertThat(x.sort(0, true).flip().toIntArray()).isEqualTo(values);
                assertThat(x.astype(DType.FLOAT32).sort(0).toFloatArray())
                        .isEqualTo(Tensor.of(values).toFloatArray());
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"INT32", "FLOAT64"})
    void largeTransposedOperandsAreReadInTheirOrder(DType type) {
        try (Scope scope = Scope.open()) {
            Tensor turned =
                    Tensor.arange(type, 0, 531 * 601, 1).reshape(531, 601).matrixTranspose();
            int[] expected = IntStream.range(0, 531 * 601)
                    .map(i -> i % 531 * 601 + i / 531)
                    .toArray();
            assertThat(turned.copy().toIntArray()).isEqualTo(expected);
            assertThat(turned.lazy()
                            .multiply(2)
                            .subtract(turned.flip().flip())
                            .evaluate()
                            .toIntArray())
                    .isEqualTo(expected);
        }
    }
}
