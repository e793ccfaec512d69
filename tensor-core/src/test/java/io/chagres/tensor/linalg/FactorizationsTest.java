package io.chagres.tensor.linalg;

import static io.chagres.tensor.DType.FLOAT32;
import static io.chagres.tensor.DType.FLOAT64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.tensor.Samples;
import io.chagres.tensor.Tensor;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

class FactorizationsTest {
    private static void assertClose(Tensor actual, Tensor expected) {
        assertThat(actual.toDoubleArray())
                .containsExactly(
                        expected.broadcastTo(actual.shape()).toDoubleArray(),
                        within(actual.dtype() == FLOAT32 ? 1e-2 : 1e-9));
    }

    private static void assertOrthonormal(Tensor q) {
        assertClose(q.matrixTranspose().matmul(q), Tensor.eye(FLOAT64, q.size(-1), q.size(-1)));
    }

    @Test
    void factorsMultiplyBackForStacksViewsAndEmptyMatrices() {
        Samples.forSeeds(120, random -> {
            long[] shape = random.nextInt(30) == 0
                    ? new long[] {random.nextInt(30, 70), random.nextInt(30, 70)}
                    : Samples.anyShape(random, random.nextInt(2, 4));
            Tensor a = Samples.view(random, random.nextBoolean() ? FLOAT32 : FLOAT64, shape);
            long k = Math.min(a.size(-1), a.size(-2));
            boolean full = random.nextBoolean();

            Linalg.Lu lu = Linalg.lu(a);
            assertClose(lu.p().matmul(lu.l()).matmul(lu.u()), a);
            assertOrthonormal(lu.p());
            Linalg.Qr qr = Linalg.qr(a, full);
            assertClose(qr.q().matmul(qr.r()), a);
            assertOrthonormal(qr.q());
            assertThat(qr.q().size(-1)).isEqualTo(full ? a.size(-2) : k);
            Linalg.Svd svd = Linalg.svd(a, full);
            assertClose(
                    svd.u()
                            .narrow(-1, 0, k)
                            .multiply(svd.s().expandDims(-2))
                            .matmul(svd.vh().narrow(-2, 0, k)),
                    a);
            assertOrthonormal(svd.u());
            assertOrthonormal(svd.vh().matrixTranspose());
            assertClose(Linalg.svdvals(a), svd.s());

            Tensor identity = Tensor.eye(a.dtype(), a.size(-2), a.size(-2));
            Tensor definite = a.matmul(a.matrixTranspose()).add(identity);
            Tensor lower = Linalg.cholesky(definite);
            assertThat(lower.dtype()).isEqualTo(a.dtype());
            assertClose(lower.matmul(lower.matrixTranspose()), definite);
            assertClose(Linalg.inv(definite).matmul(definite), identity);
            Linalg.Eigh eigh = Linalg.eigh(definite);
            assertClose(
                    eigh.eigenvectors().multiply(eigh.eigenvalues().expandDims(-2)),
                    definite.matmul(eigh.eigenvectors()));
            assertClose(
                    Linalg.slogdet(definite).logabsdet(),
                    eigh.eigenvalues().log().sum(-1));

            if (a.ndim() == 2) {
                Tensor b = Samples.view(random, FLOAT64, a.size(0), random.nextInt(3));
                Tensor normal = a.matrixTranspose()
                        .matmul(a.matmul(Linalg.lstsq(a, b).solution()).subtract(b));
                assertClose(normal, Tensor.zeros(FLOAT64));
            }
        });
    }

    @Test
    void determinantsSurviveExtremesAndSingularMatrices() {
        Tensor scales = Tensor.of(new double[] {1e300, 1e300, 1e-300, -1e-300});
        assertThat(Linalg.det(Tensor.eye(FLOAT64, 4, 4).multiply(scales)).item())
                .isCloseTo(-1, within(1e-14));
        assertThat(Linalg.det(Tensor.ones(FLOAT32, 2, 2)).item()).isZero();
        assertThat(Linalg.det(Tensor.zeros(FLOAT32, 0, 0)).item()).isEqualTo(1);
        assertThat(Linalg.slogdet(Tensor.ones(FLOAT64, 2, 2)).logabsdet().item())
                .isEqualTo(Double.NEGATIVE_INFINITY);
        assertThat(Linalg.lstsq(Tensor.ones(FLOAT64, 3, 2), Tensor.ones(FLOAT64, 3))
                        .rank())
                .isEqualTo(1);
    }

    @Test
    void badMatricesAreNamedAndLeakNothing() {
        List<Function<Tensor, Object>> all = List.of(
                Linalg::inv,
                Linalg::det,
                Linalg::lu,
                Linalg::cholesky,
                Linalg::qr,
                Linalg::svd,
                Linalg::eigh,
                a -> Linalg.lstsq(a, a));
        try (Budget budget = Budget.root().child("linalg", 1 << 20);
                Scope scope = Scope.open(budget)) {
            Tensor infinite = Tensor.of(new float[] {1, 0, Float.NEGATIVE_INFINITY, 1}, 2, 2);
            for (Function<Tensor, Object> function : all) {
                assertThatThrownBy(() -> function.apply(infinite))
                        .hasMessageContaining("holds -Infinity at row 1, column 0");
                assertThatThrownBy(() -> function.apply(Tensor.ones(FLOAT32, 2)))
                        .hasMessageContaining("[2]");
            }
            assertThatThrownBy(() -> Linalg.inv(Tensor.ones(FLOAT32, 2, 2)))
                    .hasMessageStartingWith("inv: the matrix a is singular");
            assertThatThrownBy(() -> Linalg.cholesky(Tensor.ones(FLOAT32, 1, 2, 2)))
                    .isInstanceOf(ArithmeticException.class)
                    .hasMessageContaining("a[0] is not positive definite");
        }
    }
}
