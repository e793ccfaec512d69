package io.chagres.tensor.nn;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Composite;
import io.chagres.tensor.internal.training.Ids;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeSet;
import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The functions of a {@link LossProgram}. */
final class LossFunctions {
    /**
     * @param byRow whether its first axis counts the rows of the batch
     * @param number what the text says, if it is one
     */
    record Value(Tensor tensor, boolean byRow, double number) {
        static Value ofRows(Tensor tensor) {
            return new Value(tensor, true, Double.NaN);
        }

        static Value ofNumber(double number, DType dtype) {
            return new Value(Tensor.full(dtype, number), false, number);
        }

        private Value with(Tensor result, boolean keepsRows) {
            return new Value(result, byRow && keepsRows && result.ndim() > 0, Double.NaN);
        }

        private int whole() {
            if (number != (int) number) {
                throw new IllegalArgumentException(number + " must be a whole number");
            }
            return (int) number;
        }

        private boolean isFirst(int axis) {
            return axis == 0 || axis == -tensor.ndim();
        }
    }

    /** @param signature a pattern over its arguments, in which {@code n} is a number and {@code v} any other value */
    private record Definition(Pattern signature, String usage, BiFunction<List<Value>, DType, Value> body) {}

    private static final Map<String, Definition> ALL = new HashMap<>();

    static {
        Map.<String, UnaryOperator<Tensor>>ofEntries(
                        Map.entry("abs", Tensor::abs),
                        Map.entry("negative", Tensor::negative),
                        Map.entry("sign", Tensor::sign),
                        Map.entry("square", Tensor::square),
                        Map.entry("sqrt", Tensor::sqrt),
                        Map.entry("exp", Tensor::exp),
                        Map.entry("expm1", Tensor::expm1),
                        Map.entry("log", Tensor::log),
                        Map.entry("log1p", Tensor::log1p),
                        Map.entry("log2", Tensor::log2),
                        Map.entry("log10", Tensor::log10),
                        Map.entry("sin", Tensor::sin),
                        Map.entry("cos", Tensor::cos),
                        Map.entry("sinh", Tensor::sinh),
                        Map.entry("cosh", Tensor::cosh),
                        Map.entry("tanh", Tensor::tanh),
                        Map.entry("sigmoid", Tensor::sigmoid),
                        Map.entry("relu", Tensor::relu),
                        Map.entry("erf", Tensor::erf),
                        Map.entry("floor", Tensor::floor),
                        Map.entry("ceil", Tensor::ceil),
                        Map.entry("logicalNot", Tensor::logicalNot),
                        Map.entry("detach", Tensor::detach))
                .forEach((name, function) -> elementwise(name, 1, x -> function.apply(x.getFirst())));
        Map.<String, BinaryOperator<Tensor>>ofEntries(
                        Map.entry("add", Tensor::add),
                        Map.entry("subtract", Tensor::subtract),
                        Map.entry("multiply", Tensor::multiply),
                        Map.entry("divide", Tensor::divide),
                        Map.entry("pow", Tensor::pow),
                        Map.entry("maximum", Tensor::maximum),
                        Map.entry("minimum", Tensor::minimum),
                        Map.entry("logaddexp", Tensor::logaddexp),
                        Map.entry("equal", Tensor::equal),
                        Map.entry("notEqual", Tensor::notEqual),
                        Map.entry("less", Tensor::less),
                        Map.entry("lessEqual", Tensor::lessEqual),
                        Map.entry("greater", Tensor::greater),
                        Map.entry("greaterEqual", Tensor::greaterEqual),
                        Map.entry("logicalAnd", Tensor::logicalAnd),
                        Map.entry("logicalOr", Tensor::logicalOr),
                        Map.entry("binaryCrossEntropy", Loss.binaryCrossEntropy()::of))
                .forEach((name, function) -> elementwise(name, 2, x -> function.apply(x.get(0), x.get(1))));
        elementwise("where", 3, x -> Composite.as(x.get(0).detach(), DType.BOOL).where(x.get(1), x.get(2)));
        elementwise("clip", 3, x -> x.get(0).clip(x.get(1), x.get(2)));
        Map.<String, BiFunction<Tensor, int[], Tensor>>of(
                        "sum",
                        Tensor::sum,
                        "mean",
                        Tensor::mean,
                        "max",
                        Tensor::max,
                        "min",
                        Tensor::min,
                        "var",
                        Tensor::var,
                        "std",
                        Tensor::std,
                        "logsumexp",
                        Tensor::logsumexp)
                .forEach((name, function) ->
                        define(name, "vn+", "value, 1 to keep the axes or 0, axes", (x, _) -> reduce(x, function)));
        Map.<String, BiFunction<Tensor, Integer, Tensor>>of(
                        "softmax",
                        Tensor::softmax,
                        "logSoftmax",
                        Tensor::logSoftmax,
                        "cumulativeSum",
                        Tensor::cumulativeSum)
                .forEach((name, function) -> define(
                        name,
                        "vn",
                        "value, axis",
                        (x, _) -> x.get(0)
                                .with(function.apply(x.get(0).tensor, x.get(1).whole()), true)));
        defineShapes();
        define(
                "array",
                "n+",
                "numbers",
                (x, dtype) -> new Value(
                        Tensor.of(x.stream().mapToDouble(Value::number).toArray())
                                .astype(dtype),
                        false,
                        Double.NaN));
        define("real", "v", "value", (x, dtype) -> x.get(0).with(Composite.as(x.get(0).tensor, dtype), true));
        define(
                "matmul",
                "vv",
                "two matrices",
                (x, _) -> x.get(0)
                        .with(
                                x.get(0).tensor.matmul(x.get(1).tensor),
                                x.get(0).tensor.ndim() > 1));
        define(
                "crossEntropy",
                "vv",
                "logits, classes",
                (x, _) -> x.get(0)
                        .with(
                                Loss.crossEntropy()
                                        .of(x.get(0).tensor, x.get(1).tensor)
                                        .squeeze(-1),
                                true));
        define("oneHot", "vn", "classes, their number", (x, dtype) -> {
            Tensor ids =
                    Ids.checked("oneHot", "class", x.get(0).tensor, x.get(1).whole());
            Tensor column = ids.ndim() > 1 && ids.size(-1) == 1 ? ids : ids.expandDims(-1);
            return x.get(0)
                    .with(
                            column.equal(Tensor.arange(DType.INT64, 0, x.get(1).whole(), 1))
                                    .astype(dtype),
                            true);
        });
    }

    private LossFunctions() {}

    private static void defineShapes() {
        define(
                "select",
                "vnn",
                "value, axis, index",
                (x, _) -> x.get(0)
                        .with(
                                x.get(0)
                                        .tensor
                                        .select(x.get(1).whole(), x.get(2).whole()),
                                !x.get(0).isFirst(x.get(1).whole())));
        define(
                "slice",
                "vnnnn",
                "value, axis, start, stop, step",
                (x, _) -> x.get(0)
                        .with(
                                x.get(0)
                                        .tensor
                                        .slice(
                                                x.get(1).whole(),
                                                (long) x.get(2).number,
                                                (long) x.get(3).number,
                                                x.get(4).whole()),
                                true));
        define("expandDims", "vn", "value, axis", (x, _) -> {
            int axis = x.get(1).whole();
            return x.get(0)
                    .with(
                            x.get(0).tensor.expandDims(axis),
                            axis != 0 && axis != -x.get(0).tensor.ndim() - 1);
        });
        define(
                "squeeze",
                "vn",
                "value, axis",
                (x, _) -> x.get(0)
                        .with(
                                x.get(0).tensor.squeeze(x.get(1).whole()),
                                !x.get(0).isFirst(x.get(1).whole())));
        define("reshape", "vn*", "value, sizes", (x, _) -> {
            Tensor value = x.get(0).tensor;
            Tensor result =
                    value.reshape(x.stream().skip(1).mapToLong(Value::whole).toArray());
            return x.get(0).with(result, value.ndim() > 0 && result.ndim() > 0 && result.size(0) == value.size(0));
        });
        define(
                "transpose",
                "v",
                "value",
                (x, _) -> x.get(0)
                        .with(x.get(0).tensor.matrixTranspose(), x.get(0).tensor.ndim() > 2));
    }

    private static void define(
            String name, String signature, String usage, BiFunction<List<Value>, DType, Value> body) {
        ALL.put(name, new Definition(Pattern.compile(signature), usage, body));
    }

    /** Values by row line up at their first axes, where broadcasting would pair each row of [rows] with all of [rows, 1]. */
    private static void elementwise(String name, int arity, Function<List<Tensor>, Tensor> function) {
        define(name, "[vn]{" + arity + "}", arity + (arity == 1 ? " value" : " values"), (operands, _) -> {
            int rank = operands.stream()
                    .filter(Value::byRow)
                    .mapToInt(one -> one.tensor.ndim())
                    .max()
                    .orElse(0);
            Tensor result = function.apply(operands.stream()
                    .map(one -> one.byRow ? widened(one.tensor, rank) : one.tensor)
                    .toList());
            return new Value(result, rank > 0 && result.ndim() == rank, Double.NaN);
        });
    }

    private static Tensor widened(Tensor value, int rank) {
        return value.ndim() < rank ? widened(value.expandDims(-1), rank) : value;
    }

    private static Value reduce(List<Value> arguments, BiFunction<Tensor, int[], Tensor> function) {
        Value value = arguments.getFirst();
        int[] axes = arguments.stream().skip(2).mapToInt(Value::whole).toArray();
        Tensor result = function.apply(value.tensor, axes);
        if (arguments.get(1).whole() != 0) {
            long[] shape = value.tensor.shape();
            (axes.length == 0 ? IntStream.range(0, shape.length) : Arrays.stream(axes))
                    .forEach(axis -> shape[Math.floorMod(axis, shape.length)] = 1);
            result = result.reshape(shape);
        }
        return value.with(result, axes.length > 0 && Arrays.stream(axes).noneMatch(value::isFirst));
    }

    /** What is wrong with a call, given which of its arguments are numbers, or null. */
    static @Nullable String flaw(String name, List<Boolean> numbers) {
        Definition function = ALL.get(name);
        if (function == null) {
            return "the functions are " + new TreeSet<>(ALL.keySet());
        }
        String kinds = numbers.stream().map(number -> number ? "n" : "v").collect(Collectors.joining());
        return function.signature.matcher(kinds).matches() ? null : name + " takes: " + function.usage;
    }

    static Value apply(String name, List<Value> arguments, DType dtype) {
        return Objects.requireNonNull(ALL.get(name)).body.apply(arguments, dtype);
    }
}
