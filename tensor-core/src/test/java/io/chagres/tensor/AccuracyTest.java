package io.chagres.tensor;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.Scope;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntToLongFunction;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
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

    private static double reference(String name, double x, double y) {
        double size = Math.abs(x);
        return switch (name) {
            case "exp" -> StrictMath.exp(x);
            case "expm1" -> StrictMath.expm1(x);
            case "sigmoid" -> StrictMath.exp(Math.min(x, 0)) / (1 + StrictMath.exp(-size));
            case "sinh" -> StrictMath.sinh(x);
            case "cosh" -> StrictMath.cosh(x);
            case "tanh" -> StrictMath.tanh(x);
            case "log" -> StrictMath.log(x);
            case "log2" -> StrictMath.log(x) / StrictMath.log(2);
            case "log10" -> StrictMath.log10(x);
            case "log1p" -> StrictMath.log1p(x);
            case "asinh" ->
                Math.copySign(
                        size > 1e9
                                ? StrictMath.log(size) + StrictMath.log(2)
                                : StrictMath.log1p(size + size / (1 / size + StrictMath.hypot(1, 1 / size))),
                        x);
            case "acosh" ->
                x < 1
                        ? Double.NaN
                        : x > 1e9
                                ? StrictMath.log(x) + StrictMath.log(2)
                                : StrictMath.log1p(x - 1 + Math.sqrt((x - 1) * (x + 1)));
            case "atanh" -> (StrictMath.log1p(x) - StrictMath.log1p(-x)) / 2;
            case "sin" -> StrictMath.sin(x);
            case "cos" -> StrictMath.cos(x);
            case "tan" -> StrictMath.tan(x);
            case "asin" -> StrictMath.asin(x);
            case "acos" -> StrictMath.acos(x);
            case "atan" -> StrictMath.atan(x);
            case "atan2" -> StrictMath.atan2(x, y);
            case "hypot" -> StrictMath.hypot(x, y);
            case "pow" -> x == 1 || (x == -1 && Double.isInfinite(y)) ? 1 : StrictMath.pow(x, y);
            case "floor" -> Math.floor(x);
            case "ceil" -> Math.ceil(x);
            case "round" -> Math.rint(x);
            case "remainder" -> x % y != 0 && (x % y < 0) != (y < 0) ? x % y + y : x % y;
            default -> throw new AssertionError(name);
        };
    }

    /** The bounds that docs/tensors.md states, in units of the last place. */
    @ParameterizedTest
    @CsvSource({
        "floor ceil round remainder, 0",
        "exp expm1 log log1p pow hypot, 1",
        "sin cos tanh sinh cosh log2 log10 asin acos atan atan2 asinh acosh atanh, 2",
        "tan sigmoid, 3"
    })
    void ourOwnFormulasStayCloseToTheJdks(String names, long bound) throws ReflectiveOperationException {
        List<String> flaws = new ArrayList<>();
        for (DType dtype : List.of(DType.FLOAT32, DType.FLOAT64)) {
            try (Scope scope = Scope.open()) {
                Tensor x = values(1).astype(dtype);
                Tensor y = values(2).astype(dtype);
                double[] first = x.toDoubleArray();
                double[] second = y.toDoubleArray();
                for (String name : names.split(" ", -1)) {
                    Object result = name.matches("remainder|pow|hypot|atan2")
                            ? Tensor.class.getMethod(name, Operand.class).invoke(x, y)
                            : Tensor.class.getMethod(name).invoke(x);
                    double[] out = ((Tensor) result).toDoubleArray();
                    IntToLongFunction error = i -> distance(dtype, out[i], reference(name, first[i], second[i]));
                    int worst = IntStream.range(0, out.length)
                            .boxed()
                            .max(Comparator.comparingLong(error::applyAsLong))
                            .orElseThrow();
                    if (error.applyAsLong(worst) > bound) {
                        flaws.add("%s of %s at %s, %s is %s off"
                                .formatted(name, dtype, first[worst], second[worst], error.applyAsLong(worst)));
                    }
                }
            }
        }
        assertThat(flaws).isEmpty();
    }

    private static Tensor values(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        double[] values = new double[40_000];
        Arrays.setAll(values, _ -> switch (random.nextInt(7)) {
            case 0 -> Float.intBitsToFloat(random.nextInt());
            case 1 -> random.nextDouble(-750, 750);
            case 2 -> random.nextDouble(-105, 90);
            case 3 -> random.nextInt(-40, 40) / 2.0;
            case 4 -> random.nextInt(-60_000, 60_000) * Math.PI / 2;
            default -> random.nextDouble(-2, 2);
        });
        return Tensor.of(values);
    }

    @Test
    void resultsThatAreWholeNumbersComeOutWhole() {
        for (DType dtype : List.of(DType.FLOAT32, DType.FLOAT64)) {
            Tensor n = Tensor.arange(dtype, 0, 11, 1);
            assertThat(Tensor.full(dtype, 10, 11).pow(n).log10().toDoubleArray())
                    .isEqualTo(n.toDoubleArray());
            assertThat(Tensor.full(dtype, 2, 11).pow(n).log2().toDoubleArray()).isEqualTo(n.toDoubleArray());
            assertThat(n.negative().pow(3).toDoubleArray())
                    .isEqualTo(n.negative().multiply(n).multiply(n).toDoubleArray());
        }
    }

    @Test
    void everyPowerThatAFloatHoldsIsExact() {
        DoubleStream.Builder bases = DoubleStream.builder();
        DoubleStream.Builder exponents = DoubleStream.builder();
        DoubleStream.Builder powers = DoubleStream.builder();
        for (int shift = -30; shift <= 30; shift += 3) {
            for (int odd = 1; odd < 4096; odd += 2) {
                double base = Math.scalb((double) odd, shift);
                double power = base;
                for (int n = 1; n < 130 && power == (float) power; n++, power *= base) {
                    bases.add(base).add(-base).add(base * base);
                    exponents.add(n).add(n).add(n / 2.0);
                    powers.add(power).add(n % 2 == 0 ? power : -power).add(power);
                }
            }
        }
        Tensor x = Tensor.of(bases.build().toArray()).astype(DType.FLOAT32);
        Tensor y = Tensor.of(exponents.build().toArray()).astype(DType.FLOAT32);
        assertThat(x.pow(y).toDoubleArray()).isEqualTo(powers.build().toArray());
    }

    @Test
    void powersOfAnySizeAndOfSpecialValuesStayWithinOneUnit() {
        SplittableRandom random = new SplittableRandom(1);
        float[] special = {
            0,
            -0f,
            1,
            -1,
            0.5f,
            -0.5f,
            2,
            3,
            -3,
            Float.MIN_VALUE,
            3e6f + 1,
            1e30f,
            Float.POSITIVE_INFINITY,
            Float.NEGATIVE_INFINITY,
            Float.NaN
        };
        float[] x = new float[1_000_000];
        float[] y = new float[x.length];
        for (int i = 0; i < x.length; i++) {
            x[i] = (float) Math.pow(2, random.nextDouble(-1, 1) * Math.scalb(1.0, random.nextInt(-12, 8)));
            y[i] = (float) (random.nextDouble(-155, 135) * Math.log(2) / Math.log(x[i]));
            if (i < special.length * special.length) {
                x[i] = special[i / special.length];
                y[i] = special[i % special.length];
            }
        }
        float[] powers = Tensor.of(x).pow(Tensor.of(y)).toFloatArray();
        assertThat(IntStream.range(0, x.length)
                        .filter(i -> {
                            double expected = (float) reference("pow", x[i], y[i]);
                            return distance(DType.FLOAT32, powers[i], expected) > 1
                                    || (expected == 0 && powers[i] == 0 && 1 / powers[i] != 1 / expected);
                        })
                        .mapToObj(i -> x[i] + " to the " + y[i] + " is " + powers[i])
                        .limit(5))
                .isEmpty();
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
