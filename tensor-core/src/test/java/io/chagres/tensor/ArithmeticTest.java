package io.chagres.tensor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.chagres.tensor.internal.elements.Tile;
import java.util.function.DoubleBinaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ArithmeticTest {
    @Test
    void matchesTheScalarTwinForEveryTypeAndView() {
        Samples.forSeeds(1000, random -> {
            long[] shape = random.nextInt(50) == 0
                    ? new long[] {2, Tile.LENGTH + 1}
                    : Samples.anyShape(random, random.nextInt(4));
            Tensor a = Samples.view(random, Samples.anyType(random), Samples.shrink(random, shape));
            Tensor b = Samples.view(random, Samples.anyType(random), Samples.shrink(random, shape));
            check(a, b, a.add(b), (x, y) -> x + y);
            check(a, b, a.multiply(b), (x, y) -> x * y);
            if (a.dtype() != DType.BOOL) {
                check(a, b, a.subtract(b), (x, y) -> x - y);
            }
        });
    }

    private static void check(Tensor a, Tensor b, Tensor result, DoubleBinaryOperator twin) {
        assertThat(result.dtype()).isEqualTo(a.dtype().promote(b.dtype()));
        assertThat(result.ndim()).isEqualTo(Math.max(a.ndim(), b.ndim()));
        double[] expected = Samples.indices(result.shape()).stream()
                .mapToDouble(at -> twin.applyAsDouble(Samples.broadcastGet(a, at), Samples.broadcastGet(b, at)))
                .map(value -> Samples.as(result.dtype(), value))
                .toArray();
        assertThat(result.toDoubleArray()).isEqualTo(expected);
    }

    @Test
    void sumsMatchTheScalarTwinOverAnyAxes() {
        Samples.forSeeds(1000, random -> {
            long[] shape = random.nextInt(25) == 0
                    ? new long[] {3, Tile.LENGTH + 1}
                    : Samples.anyShape(random, random.nextInt(5));
            Tensor x = Samples.view(random, Samples.anyType(random), shape);
            int[] axes = IntStream.range(0, shape.length)
                    .filter(_ -> random.nextBoolean())
                    .toArray();
            int[] kept = IntStream.range(0, shape.length)
                    .filter(axis -> axes.length > 0 && IntStream.of(axes).noneMatch(summed -> summed == axis))
                    .toArray();
            Tensor expected = Tensor.zeros(
                    DType.FLOAT64,
                    IntStream.of(kept).mapToLong(axis -> shape[axis]).toArray());
            for (long[] index : Samples.indices(shape)) {
                long[] at = IntStream.of(kept).mapToLong(axis -> index[axis]).toArray();
                expected.setDouble(expected.getDouble(at) + x.getDouble(index), at);
            }
            Tensor sum = x.sum(axes);
            assertThat(sum.dtype()).isEqualTo(x.dtype().isFloating() ? x.dtype() : DType.INT64);
            assertThat(sum.shape()).isEqualTo(expected.shape());
            assertThat(sum.toDoubleArray())
                    .isEqualTo(expected.astype(sum.dtype()).toDoubleArray());
        });
    }

    @Test
    void longSumsStayAccurate() {
        assertThat(Tensor.full(DType.FLOAT64, 0.1, 1_000_000).sum().item()).isCloseTo(100_000, within(1e-9));
        assertThat(Tensor.full(DType.FLOAT32, 0.1, 500_000, 2).sum(0).toFloatArray())
                .containsOnly(new float[] {50_000}, within(0.03f));
    }

    @Test
    void aNumberTakesTheTensorsType() {
        Tensor bytes = Tensor.of(new byte[] {100});
        assertThat(bytes.add(100).dtype()).isEqualTo(DType.INT8);
        assertThat(bytes.add(100).item()).isEqualTo(-56);
        assertThat(bytes.multiply(0.5).dtype()).isEqualTo(DType.FLOAT64);
        assertThat(Tensor.of(new float[] {3}).multiply(0.1).toFloatArray()).containsExactly(3 * 0.1f);
        assertThat(Tensor.of(new long[] {Long.MAX_VALUE}).subtract(1).getLong(0))
                .isEqualTo(Long.MAX_VALUE - 1);
        assertThat(Tensor.of(new boolean[] {true}).add(1).item()).isEqualTo(2);
        assertThatThrownBy(() -> bytes.add(300)).hasMessageContaining("300 does not fit int8");
    }

    @Test
    void misuseNamesTheOperationAndTheValues() {
        assertThatThrownBy(() -> Tensor.zeros(DType.INT8, 2, 3).add(Tensor.zeros(DType.INT8, 2)))
                .hasMessage("add: cannot broadcast [2, 3] with [2]: sizes 3 and 2 differ and neither is 1");
        assertThatThrownBy(() -> Tensor.zeros(DType.BOOL).subtract(Tensor.zeros(DType.BOOL)))
                .hasMessageContaining("two bool tensors");
    }
}
