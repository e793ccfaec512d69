package io.chagres.tensor.linalg;

import static io.chagres.tensor.DType.FLOAT32;
import static io.chagres.tensor.DType.FLOAT64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.chagres.tensor.DType;
import io.chagres.tensor.Samples;
import io.chagres.tensor.Tensor;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class SolveTest {
    private static long[] stack(long[] batch, long... matrix) {
        return LongStream.concat(LongStream.of(batch), LongStream.of(matrix)).toArray();
    }

    @Test
    void theSolutionSatisfiesTheSystemForStacksAndViews() {
        Samples.forSeeds(300, random -> {
            long[] batch = Samples.anyShape(random, random.nextInt(3));
            long[] nk = Samples.anyShape(random, 2);
            DType dtype = random.nextBoolean() ? FLOAT32 : FLOAT64;
            Tensor a = Tensor.normal(dtype, random, stack(Samples.shrink(random, batch), nk[0], nk[0]));
            a = random.nextBoolean() ? a.matrixTranspose().flip() : a;
            Tensor b = Samples.view(random, dtype, stack(Samples.shrink(random, batch), nk));
            double[] before = a.toDoubleArray();

            Tensor x = Linalg.solve(a, b);
            assertThat(x.dtype()).isEqualTo(dtype);
            assertThat(a.toDoubleArray()).isEqualTo(before);
            Tensor residual = a.matmul(x).subtract(b);
            assertThat(residual.shape()).isEqualTo(x.shape());
            assertThat(residual.multiply(residual).sum().item())
                    .isLessThan((dtype == FLOAT32 ? 1e-11 : 1e-28)
                            * (1 + x.multiply(x).sum().item()));
        });
    }

    @Test
    void oneAxisIsAVectorAndIntegersBecomeDoubles() {
        Tensor a = Tensor.of(new int[] {0, 2, 4, 1}, 2, 2);
        Tensor b = Tensor.of(new float[] {1, 3});
        Tensor x = Linalg.solve(a, b);
        assertThat(x.dtype()).isEqualTo(FLOAT64);
        assertThat(x.shape()).containsExactly(2);
        assertThat(x.toDoubleArray()).containsExactly(new double[] {0.625, 0.5}, within(1e-15));
        assertThat(Linalg.solve(a.broadcastTo(3, 2, 2), b).shape()).containsExactly(3, 2);
        assertThat(Linalg.solve(a.astype(DType.FLOAT16), b.astype(DType.FLOAT16))
                        .toString())
                .isEqualTo("Tensor(float16, [2]) [0.625, 0.5]");
    }

    @Test
    void anInterruptedCallerGetsItsAnswerAndKeepsTheInterrupt() {
        Thread.currentThread().interrupt();
        double x = Linalg.solve(Tensor.full(FLOAT64, 2, 1, 1), Tensor.full(FLOAT64, 6, 1))
                .item();
        assertThat(Thread.interrupted()).isTrue();
        assertThat(x).isEqualTo(3);
    }

    @Test
    void badSystemsAreNamed() {
        Tensor b = Tensor.zeros(FLOAT64, 2);
        assertThatThrownBy(() -> Linalg.solve(Tensor.of(new double[] {1, 0, 0, 1, 1, 2, 2, 4}, 2, 2, 2), b))
                .isInstanceOf(ArithmeticException.class)
                .hasMessageContaining("a[1] is singular");
        assertThatThrownBy(() -> Linalg.solve(Tensor.of(new double[] {1, Double.NaN, 0, 1}, 2, 2), b))
                .hasMessageContaining("a holds NaN at row 0, column 1");
        assertThatThrownBy(() -> Linalg.solve(Tensor.zeros(FLOAT64, 2, 3), b))
                .hasMessageContainingAll("[2, 3]", "square");
        assertThatThrownBy(() -> Linalg.solve(Tensor.zeros(FLOAT64, 3, 3), b)).hasMessageContaining("3 rows");
        assertThatThrownBy(() -> Linalg.solve(Tensor.zeros(FLOAT64, 3, 2, 2), Tensor.zeros(FLOAT64, 4, 2, 1)))
                .hasMessageContaining("3 and 4 do not broadcast");
        assertThatThrownBy(() -> Linalg.solve(Tensor.zeros(FLOAT64, 2, 2).withGrad(), b))
                .hasMessageContaining("detach()");
    }
}
