package io.chagres.examples.first;

import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.io.Npy;
import io.chagres.tensor.linalg.Linalg;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** Fits the last column of a matrix in an .npy file to the other columns and an intercept. */
public final class LeastSquares {
    private LeastSquares() {}

    public static void main(String[] args) {
        if (args.length != 1) {
            System.err.println("usage: LeastSquares FILE.npy");
            System.exit(2);
        }
        try (Scope scope = Scope.open()) {
            fit(Npy.read(Path.of(args[0])));
        } catch (UncheckedIOException | IllegalArgumentException e) {
            System.err.println(e.getMessage());
            System.exit(1);
        }
    }

    private static void fit(Tensor data) {
        if (data.ndim() != 2 || data.size() == 0) {
            throw new IllegalArgumentException(
                    "expected a matrix with values, but the shape is " + Arrays.toString(data.shape()));
        }
        Tensor features = data.narrow(1, 0, data.size(1) - 1);
        Tensor target = data.select(1, -1);
        Tensor design = Tensor.concat(List.of(Tensor.ones(DType.FLOAT64, data.size(0), 1), features), 1);

        Tensor solution = Linalg.lstsq(design, target).solution();
        double rms =
                design.matmul(solution).subtract(target).square().mean().sqrt().item();

        double[] values = solution.toDoubleArray();
        IO.println("intercept     " + values[0]);
        IO.println("coefficients  " + Arrays.toString(Arrays.copyOfRange(values, 1, values.length)));
        IO.println("RMS residual  " + rms);
    }
}
