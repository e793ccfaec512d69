package io.chagres.tensor;

import static io.chagres.tensor.DType.FLOAT32;
import static io.chagres.tensor.DType.FLOAT64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.tensor.internal.layout.Shapes;
import java.util.Arrays;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class MatmulTest {
    @Test
    void multipliesOnTheBundledOpenBlas() {
        Tensor a = Tensor.of(new float[] {1, 2, 3, 4, 5, 6}, 2, 3);
        assertThat(a.matmul(a.permute(1, 0)).toFloatArray()).containsExactly(14, 32, 32, 77);
        assertThat(Blas.inUse().version()).isEqualTo("OpenBLAS 0.3.34");
        assertThat(Blas.inUse().reason()).contains("bundled");
    }

    @Test
    void matchesTheScalarTwinForEveryTypeAndView() {
        Samples.forSeeds(2500, random -> {
            long[] batch = Samples.anyShape(random, random.nextInt(3));
            long[] mkn = Samples.anyShape(random, 3);
            DType left = random.nextBoolean() ? Samples.anyType(random) : FLOAT32;
            DType right = random.nextBoolean() ? Samples.anyType(random) : left;
            check(
                    Samples.view(random, left, Shapes.append(Samples.shrink(random, batch), mkn[0], mkn[1])),
                    Samples.view(random, right, Shapes.append(Samples.shrink(random, batch), mkn[1], mkn[2])));
        });
    }

    private static void check(Tensor a, Tensor b) {
        Tensor product = a.matmul(b);
        assertThat(product.dtype()).isEqualTo(a.dtype().promote(b.dtype()));
        assertThat(product.isContiguous()).isTrue();
        assertThat(product.size(-2)).isEqualTo(a.size(-2));
        assertThat(product.size(-1)).isEqualTo(b.size(-1));
        for (long[] index : Samples.indices(product.shape())) {
            long[] row = index.clone();
            long[] column = index.clone();
            double sum = 0;
            for (long k = 0; k < a.size(-1); k++) {
                row[row.length - 1] = k;
                column[column.length - 2] = k;
                sum += Samples.broadcastGet(a, row) * Samples.broadcastGet(b, column);
            }
            assertThat(product.getDouble(index)).isCloseTo(Samples.as(product.dtype(), sum), within(0.0));
        }
    }

    @Test
    void theJavaKernelAgreesWithBlasAcrossItsBlockEdges() {
        Samples.forSeeds(4, random -> {
            Tensor a = Samples.view(random, DType.INT32, 131, 130);
            Tensor b = Samples.view(random, DType.INT16, 130, 259);
            double[] onBlas = a.astype(FLOAT64).matmul(b).add(0.0).toDoubleArray();
            assertThat(Arrays.mismatch(a.matmul(b).toDoubleArray(), onBlas)).isEqualTo(-1);
        });
    }

    @Test
    void vectorsLoseTheirAxis() {
        Tensor vector = Tensor.of(new double[] {1, 2, 3});
        Tensor matrix = Tensor.of(new double[] {1, 2, 3, 4, 5, 6}, 2, 3);
        assertThat(vector.matmul(vector).shape()).isEmpty();
        assertThat(vector.matmul(vector.flip()).item()).isEqualTo(10);
        assertThat(matrix.matmul(vector).shape()).containsExactly(2);
        assertThat(matrix.matmul(vector).toDoubleArray()).containsExactly(14, 32);
        assertThat(vector.matmul(matrix.permute(1, 0)).toDoubleArray()).containsExactly(14, 32);
        assertThat(matrix.broadcastTo(4, 2, 3).matmul(vector).shape()).containsExactly(4, 2);
        assertThat(vector.matmul(Tensor.zeros(FLOAT64, 5, 3, 7)).shape()).containsExactly(5, 7);
        assertThat(Tensor.zeros(FLOAT32, 0).matmul(Tensor.zeros(FLOAT32, 0)).item())
                .isZero();
    }

    @Test
    void integersAreExactBeyondDoublesAndThenWrap() {
        long large = (1L << 53) + 1;
        assertThat(Tensor.of(new long[] {large, 1})
                        .matmul(Tensor.of(new long[] {3, 2}))
                        .getLong())
                .isEqualTo(3 * large + 2);
        assertThat(Tensor.of(new byte[] {100, 100})
                        .matmul(Tensor.of(new byte[] {1, 1}))
                        .getLong())
                .isEqualTo(-56);
    }

    @Test
    void leftoversInPooledMemoryNeverReachTheProduct() {
        for (long[] mn : new long[][] {{16, 16}, {256, 1}, {1, 256}}) {
            try (Scope scope = Scope.open()) {
                Tensor a = Tensor.full(FLOAT32, 1, mn[0], 3);
                Tensor b = Tensor.full(FLOAT32, 1, 3, mn[1]);
                try (Scope soiled = Scope.open()) {
                    Tensor.full(FLOAT32, Double.NaN, 256);
                }
                assertThat(a.matmul(b).toFloatArray()).containsOnly(3);
            }
        }
    }

    @Test
    void copiesNoViewThatBlasCanExpress() {
        Tensor base = Tensor.normal(FLOAT32, new SplittableRandom(1), 3, 64, 64);
        Tensor block = base.select(0, 1).narrow(0, 8, 32).narrow(1, 16, 32);
        Tensor stack = base.narrow(1, 0, 32).narrow(2, 0, 32).flip(0);
        Tensor column = block.select(1, 5);
        Tensor[][] pairs = {
            {block, block.matrixTranspose()},
            {block.matrixTranspose(), block},
            {stack, block},
            {block.broadcastTo(3, 32, 32), stack.matrixTranspose()},
            {block, column},
            {column, block}
        };
        for (Tensor[] pair : pairs) {
            assertThat(temporaryBytes(pair[0], pair[1])).isZero();
        }
        assertThat(temporaryBytes(block.flip(1), block)).isEqualTo(32 * 32 * 4);
        assertThat(temporaryBytes(block.flip(1).broadcastTo(3, 32, 32), stack)).isEqualTo(32 * 32 * 4);
    }

    private static long temporaryBytes(Tensor a, Tensor b) {
        try (Budget budget = Budget.root().child("matmul", 1 << 20);
                Scope scope = Scope.open(budget)) {
            a.matmul(b);
            return budget.peak() - budget.live();
        }
    }

    @Test
    void shapesThatDoNotFitAreNamed() {
        assertThatThrownBy(() -> Tensor.zeros(FLOAT32, 128, 784).matmul(Tensor.zeros(FLOAT32, 256, 784)))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessage("matmul: cannot multiply [128, 784] by [256, 784]: inner sizes 784 and 256 differ");
        assertThatThrownBy(() -> Tensor.zeros(FLOAT32, 2, 3, 3).matmul(Tensor.zeros(FLOAT32, 4, 3, 3)))
                .hasMessageContainingAll("matmul", "[2, 3, 3]", "[4, 3, 3]", "2 and 4");
        assertThatThrownBy(() -> Tensor.zeros(FLOAT32).matmul(Tensor.zeros(FLOAT32, 1)))
                .hasMessageContaining("at least one axis");
        assertThatThrownBy(() -> Tensor.zeros(FLOAT32, 1L << 40, 0).matmul(Tensor.zeros(FLOAT32, 0, 1L << 40)))
                .hasMessageContainingAll("matmul", "too large");
    }
}
