package io.chagres.tensor;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.Scope;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.DoubleUnaryOperator;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AccuracyTest {
    /** The number of representable values from one to the other. */
    private static long distance(DType dtype, double a, double b) {
        if (a == b || (Double.isNaN(a) && Double.isNaN(b))) {
            return 0;
        }
        return Math.abs(
                dtype == DType.FLOAT32
                        ? (long) Float.floatToIntBits((float) a) - Float.floatToIntBits((float) b)
                        : Double.doubleToLongBits(a) - Double.doubleToLongBits(b));
    }

    @Test
    void ourOwnFormulasStayCloseToTheJdks() {
        check(DType.FLOAT32, Tensor::exp, StrictMath::exp, 1);
        check(DType.FLOAT64, Tensor::exp, StrictMath::exp, 1);
        check(DType.FLOAT32, Tensor::log, StrictMath::log, 2);
        check(DType.FLOAT32, Tensor::sin, StrictMath::sin, 2);
        check(DType.FLOAT32, Tensor::cos, StrictMath::cos, 2);
        check(DType.FLOAT32, Tensor::tanh, StrictMath::tanh, 2);
        check(DType.FLOAT32, Tensor::sigmoid, x -> 1 / (1 + StrictMath.exp(-x)), 3);
    }

    private static void check(DType dtype, UnaryOperator<Tensor> function, DoubleUnaryOperator reference, long bound) {
        SplittableRandom random = new SplittableRandom(1);
        double[] values = new double[60_000];
        Arrays.setAll(values, i -> switch (i % 4) {
            case 0 -> Float.intBitsToFloat(random.nextInt());
            case 1 -> random.nextDouble(-750, 750);
            case 2 -> random.nextDouble(-105, 90);
            default -> random.nextDouble(-2, 2);
        });
        try (Scope scope = Scope.open()) {
            Tensor x = Tensor.of(values).astype(dtype);
            double[] in = x.toDoubleArray();
            double[] out = function.apply(x).toDoubleArray();
            for (int i = 0; i < in.length; i++) {
                if (distance(dtype, out[i], reference.applyAsDouble(in[i])) > bound) {
                    throw new AssertionError(
                            dtype + " at " + in[i] + ": " + out[i] + " for " + reference.applyAsDouble(in[i]));
                }
            }
        }
    }

    /** NumPy's validation sets are not part of the project; they are used where they lie beside the checkout. */
    @ParameterizedTest
    @ValueSource(strings = {"exp", "expm1", "log", "log1p", "sin", "cos", "tanh"})
    void functionsMeetNumPysValidationSets(String name) throws IOException, ReflectiveOperationException {
        Path file = Samples.publicData().resolve("ulp/" + name + ".csv");
        Assumptions.assumeTrue(Files.exists(file), "there is no " + file);
        List<String> rows = Files.readAllLines(file).stream()
                .filter(line -> line.startsWith("np."))
                .toList();
        assertThat(rows).isNotEmpty();
        for (String row : rows) {
            String[] cells = row.split(",", -1);
            DType dtype = cells[0].endsWith("32") ? DType.FLOAT32 : DType.FLOAT64;
            try (Scope scope = Scope.open()) {
                // Nine elements meet both a vector and a scalar tail.
                Tensor x = Tensor.full(dtype, decode(dtype, cells[1]), 9);
                for (double y : ((Tensor) Tensor.class.getMethod(name).invoke(x)).toDoubleArray()) {
                    assertThat(distance(dtype, y, decode(dtype, cells[2])))
                            .as(row)
                            .isBetween(0L, Long.parseLong(cells[3].strip()));
                }
            }
        }
    }

    private static double decode(DType dtype, String hex) {
        long bits = Long.parseUnsignedLong(hex.strip().substring(2), 16);
        return dtype == DType.FLOAT32 ? Float.intBitsToFloat((int) bits) : Double.longBitsToDouble(bits);
    }
}
