package io.chagres.ffi.blas;

import static io.chagres.ffi.blas.Precision.DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class WrappersTest {
    private static final double MARKER = -777;

    private final Arena arena = Arena.ofAuto();

    private Matrix square(double... values) {
        return new Matrix(arena.allocateFrom(JAVA_DOUBLE, values), 0, 2, 2, 2, 1);
    }

    /** A matrix with markers before it, after it and between its lines. */
    private Matrix padded(SplittableRandom random, int rows, int columns, boolean byRow) {
        int leading = (byRow ? columns : rows) + random.nextInt(3);
        double[] values = new double[16 + leading * (byRow ? rows : columns)];
        Arrays.fill(values, MARKER);
        Matrix matrix = new Matrix(
                arena.allocateFrom(JAVA_DOUBLE, values), 8, rows, columns, byRow ? leading : 1, byRow ? 1 : leading);
        for (int i = 0; i < rows * columns; i++) {
            matrix.data().setAtIndex(JAVA_DOUBLE, at(matrix, i / columns, i % columns), random.nextInt(1, 9));
        }
        return matrix;
    }

    private static int at(Matrix matrix, int row, int column) {
        return (int) (matrix.offset() + row * matrix.rowStride() + column * matrix.columnStride());
    }

    @Test
    void aProductWritesItsElementsAndNothingElse() {
        for (int seed = 0; seed < 600; seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            int[] mnk = random.ints(3, -6, 20).map(size -> Math.max(size, 1)).toArray();
            Matrix a = padded(random, mnk[0], mnk[2], random.nextBoolean());
            Matrix b = padded(random, mnk[2], mnk[1], random.nextBoolean());
            Matrix c = padded(random, mnk[0], mnk[1], true);
            double[] left = a.data().toArray(JAVA_DOUBLE);
            double[] right = b.data().toArray(JAVA_DOUBLE);
            double[] expected = c.data().toArray(JAVA_DOUBLE);
            for (int i = 0; i < mnk[0] * mnk[1]; i++) {
                double sum = 0;
                for (int k = 0; k < mnk[2]; k++) {
                    sum += left[at(a, i / mnk[1], k)] * right[at(b, k, i % mnk[1])];
                }
                expected[at(c, i / mnk[1], i % mnk[1])] = sum;
            }
            Cblas.multiply(DOUBLE, a, b, c);
            assertThat(c.data().toArray(JAVA_DOUBLE)).as("seed %d", seed).isEqualTo(expected);
        }
    }

    private void assertRefused(Matrix c, String why) {
        assertThatThrownBy(() -> Cblas.multiply(DOUBLE, square(1, 2, 3, 4), square(1, 2, 3, 4), c))
                .hasMessageContainingAll("gemm", why);
    }

    @Test
    void badArgumentsNeverReachOpenBlas() {
        MemorySegment four = arena.allocate(JAVA_DOUBLE, 4);
        assertRefused(new Matrix(four, 1, 2, 2, 2, 1), "does not lie within");
        assertRefused(new Matrix(four, -1, 2, 2, 2, 1), "does not lie within");
        assertRefused(new Matrix(four, Long.MAX_VALUE, 2, 2, 2, 1), "does not lie within");
        assertRefused(new Matrix(four, 0, 2, 2, 3, 1), "does not lie within");
        assertRefused(new Matrix(four, 0, 2, 2, 1, 1), "cannot express");
        assertRefused(new Matrix(four, 2, 2, 2, -2, 1), "cannot express");
        assertRefused(new Matrix(four, 0, 2, 2, (1L << 32) + 2, 1), "32 bits");
        assertRefused(new Matrix(four, 0, (1L << 32) + 2, 2, 2, 1), "32 bits");
        assertRefused(new Matrix(four, 0, 0, 2, 2, 1), "empty");
        assertRefused(new Matrix(four, 0, 2, 2, 1, 2), "not row-major");
        assertRefused(new Matrix(four, 0, 1, 2, 2, 1), "not the product");
        assertRefused(new Matrix(four.asReadOnly(), 0, 2, 2, 2, 1), "read-only");
        assertRefused(new Matrix(MemorySegment.ofArray(new double[4]), 0, 2, 2, 2, 1), "native memory");
        assertRefused(new Matrix(arena.allocate(40, 8).asSlice(1), 0, 2, 2, 2, 1), "aligned");
        Matrix same = square(1, 2, 3, 4);
        assertThatThrownBy(() -> Cblas.multiply(DOUBLE, same, square(1, 2, 3, 4), same))
                .hasMessageContaining("overlaps");
    }

    @Test
    void memoryMustBeAliveAndThisThreads() {
        Matrix confined;
        try (Arena own = Arena.ofConfined()) {
            confined = new Matrix(own.allocate(JAVA_DOUBLE, 4), 0, 2, 2, 2, 1);
            CompletableFuture.runAsync(
                            () -> assertRefused(confined, "another thread"), task -> new Thread(task).start())
                    .join();
            assertThatThrownBy(
                            () -> Lapack.gesv(DOUBLE, confined.transposed(), square(1, 2, 3, 4), arena.allocate(8, 4)))
                    .hasMessageContaining("confined");
        }
        assertRefused(confined, "closed");
    }

    @Test
    void gesvSolvesOrReportsTheZeroPivot() {
        MemorySegment pivots = arena.allocate(8, 4);
        Matrix b = square(4, 3, 8, 1).transposed();
        assertThat(Lapack.gesv(DOUBLE, square(0, 1, 2, 0).transposed(), b, pivots))
                .isZero();
        assertThat(b.data().toArray(JAVA_DOUBLE)).containsExactly(3, 2, 1, 4);
        assertThat(Lapack.gesv(DOUBLE, square(1, 2, 2, 4).transposed(), b, pivots))
                .isEqualTo(2);

        Matrix a = square(1, 0, 0, 1);
        assertThatThrownBy(() -> Lapack.gesv(DOUBLE, a, b, pivots)).hasMessageContaining("not column-major");
        assertThatThrownBy(() -> Lapack.gesv(DOUBLE, a.transposed(), b, pivots.asSlice(4)))
                .hasMessageContainingAll("pivots", "does not lie within");
        assertThatThrownBy(() -> Lapack.gesv(DOUBLE, a.transposed(), new Matrix(b.data(), 0, 1, 2, 1, 1), pivots))
                .hasMessageContaining("as many rows");
    }
}
