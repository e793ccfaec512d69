package io.chagres.tensor.process;

import io.chagres.memory.Scope;
import io.chagres.tensor.Blas;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.linalg.Linalg;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.SplittableRandom;

/** A user's program: it multiplies, solves, checks both, and says what it ran on. */
public final class Probe {
    private Probe() {}

    public static void main(String[] arguments) throws IOException {
        multiply(130);
        multiply(7);
        System.out.println("multiplied on " + Blas.inUse() + ": " + Blas.inUse().reason());
        solve(130);
        System.out.println("solved");
        Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.contains("blas.so") || line.contains("openblas") || line.contains("gfortran"))
                .map(line -> "mapped " + line.substring(line.indexOf('/')))
                .distinct()
                .forEach(System.out::println);
    }

    /** Checks a product of small whole numbers through its row sums, which no BLAS computes. */
    static void multiply(int n) {
        try (Scope scope = Scope.open()) {
            SplittableRandom random = new SplittableRandom(n);
            Tensor a = Tensor.of(random.ints((long) n * n, 1, 5).toArray(), n, n);
            Tensor b = Tensor.of(random.ints((long) n * n, 1, 5).toArray(), n, n);
            long[] expected = a.matmul(b.sum(1)).toLongArray();
            for (DType dtype : new DType[] {DType.FLOAT32, DType.FLOAT64}) {
                Tensor product = a.astype(dtype).matmul(b.astype(dtype));
                if (!Arrays.equals(product.sum(1).toLongArray(), expected)) {
                    throw new AssertionError("a wrong product in " + dtype);
                }
            }
        }
    }

    static void solve(int n) {
        try (Scope scope = Scope.open()) {
            Tensor a = Tensor.uniform(DType.FLOAT64, new SplittableRandom(n), n, n);
            Tensor error = Linalg.solve(a, a.sum(1)).subtract(1);
            if (!(error.multiply(error).sum().item() < 1e-12)) {
                throw new AssertionError("a wrong solution: " + error);
            }
        }
    }
}
