package io.chagres.examples;

import io.chagres.examples.cluster.Workspace;
import io.chagres.memory.Scope;
import io.chagres.tensor.Blas;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.io.Npy;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code bin/demo matmul}. */
@Command(name = "matmul", description = "Multiplies two NumPy arrays, as A @ B does.")
@SuppressWarnings("NullAway.Init") // picocli sets what is required.
final class MatmulCommand implements Callable<Integer> {
    @Parameters(index = "0", paramLabel = "A.npy")
    private Path left;

    @Parameters(index = "1", paramLabel = "B.npy")
    private Path right;

    @Option(
            names = {"-o", "--output"},
            required = true,
            paramLabel = "C.npy",
            description = "Where the product goes.")
    private Path output;

    @Override
    public Integer call() throws IOException {
        Blas blas = Blas.inUse();
        try (Scope scope = Scope.open()) {
            Tensor a = Npy.read(left);
            Tensor b = Npy.read(right);
            long began = System.nanoTime();
            Tensor product = a.matmul(b);
            double seconds = (System.nanoTime() - began) / 1e9;
            try (Workspace workspace = Workspace.open()) {
                workspace.guarded(() -> Npy.write(output, product)); // Ctrl-C must not leave half a file.
            }
            Table.row("matmul", "%s by %s in %.3f s", describe(a), describe(b), seconds);
            Table.row("  product", "%s in %s", describe(product), output);
            if (product.dtype().isFloating()) {
                Table.row("  BLAS", "%s: %s", blas, blas.reason());
            } else {
                Table.row("  BLAS", "none: %s products are exact, on a Java kernel", product.dtype());
            }
        }
        return 0;
    }

    private static String describe(Tensor tensor) {
        return Arrays.toString(tensor.shape()) + " " + tensor.dtype();
    }
}
