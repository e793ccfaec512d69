package io.chagres.benchmarks.tensor;

import io.chagres.tensor.DType;
import io.chagres.tensor.Expression;
import io.chagres.tensor.Operand;
import io.chagres.tensor.Tensor;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;

/** Turns the program of a {@link Case} into calls of the public API. */
final class Calls {
    private final Deque<Supplier<Operand<?>>> stack = new ArrayDeque<>();

    private Calls() {}

    /** A chain starts with {@code lazy()} and is built anew in every call, as a user's would be. */
    static Supplier<Tensor> of(List<String> program, Map<String, Tensor> operands) {
        Calls calls = new Calls();
        boolean chain = program.size() > 4;
        for (int i = 0; i < program.size(); i++) {
            Tensor operand = operands.get(program.get(i));
            if (operand != null) {
                calls.stack.push(chain && i == 0 ? operand::lazy : () -> operand);
            } else if (program.get(i).equals("2")) {
                calls.unary(x -> x.multiply(2));
                i++;
            } else if (program.get(i).contains(":")) {
                String[] parts = program.get(i).split(":", -1);
                calls.apply(parts[0], parts[1]);
            } else {
                calls.apply(program.get(i));
            }
        }
        Supplier<Operand<?>> result = calls.stack.pop();
        return chain ? () -> ((Expression) result.get()).evaluate() : () -> (Tensor) result.get();
    }

    static DType type(String name) {
        return DType.valueOf(name.toUpperCase(Locale.ROOT));
    }

    private void apply(String operation) {
        switch (operation) {
            case "add" -> binary((x, y) -> x.add(y));
            case "subtract" -> binary((x, y) -> x.subtract(y));
            case "multiply" -> binary((x, y) -> x.multiply(y));
            case "divide" -> binary((x, y) -> x.divide(y));
            case "remainder" -> binary((x, y) -> x.remainder(y));
            case "pow" -> binary((x, y) -> x.pow(y));
            case "maximum" -> binary((x, y) -> x.maximum(y));
            case "less" -> binary((x, y) -> x.less(y));
            case "logicalAnd" -> binary(Operand::logicalAnd);
            case "atan2" -> binary(Operand::atan2);
            case "matmul" -> binary((x, y) -> ((Tensor) x).matmul((Tensor) y));
            case "where" -> {
                Supplier<Operand<?>> otherwise = stack.pop();
                binary((x, y) -> x.where(y, otherwise.get()));
            }
            case "relu" -> unary(Operand::relu);
            case "abs" -> unary(Operand::abs);
            case "floor" -> unary(Operand::floor);
            case "sqrt" -> unary(Operand::sqrt);
            case "exp" -> unary(Operand::exp);
            case "expm1" -> unary(Operand::expm1);
            case "log" -> unary(Operand::log);
            case "log1p" -> unary(Operand::log1p);
            case "log10" -> unary(Operand::log10);
            case "sin" -> unary(Operand::sin);
            case "tan" -> unary(Operand::tan);
            case "asin" -> unary(Operand::asin);
            case "sinh" -> unary(Operand::sinh);
            case "asinh" -> unary(Operand::asinh);
            case "tanh" -> unary(Operand::tanh);
            case "sigmoid" -> unary(Operand::sigmoid);
            case "sum" -> whole(x -> x.sum());
            case "mean" -> whole(x -> x.mean());
            case "max" -> whole(x -> x.max());
            case "countNonzero" -> whole(x -> x.countNonzero());
            default -> throw new IllegalArgumentException("there is no operation " + operation);
        }
    }

    private void apply(String operation, String argument) {
        if (operation.equals("astype")) {
            DType type = type(argument);
            whole(x -> x.astype(type));
            return;
        }
        int axis = Integer.parseInt(argument);
        switch (operation) {
            case "sum" -> whole(x -> x.sum(axis));
            case "mean" -> whole(x -> x.mean(axis));
            case "var" -> whole(x -> x.var(axis));
            case "max" -> whole(x -> x.max(axis));
            case "argmax" -> whole(x -> x.argmax(axis));
            case "softmax" -> whole(x -> x.softmax(axis));
            case "logSoftmax" -> whole(x -> x.logSoftmax(axis));
            case "logsumexp" -> whole(x -> x.logsumexp(axis));
            case "cumulativeSum" -> whole(x -> x.cumulativeSum(axis));
            case "sort" -> whole(x -> x.sort(axis));
            case "argsort" -> whole(x -> x.argsort(axis));
            case "topK" -> whole(x -> x.topK(10, axis).values());
            case "take" -> binary((x, y) -> ((Tensor) x).take((Tensor) y, axis));
            case "concat" -> binary((x, y) -> Tensor.concat(List.of((Tensor) x, (Tensor) y), axis));
            default -> throw new IllegalArgumentException("there is no operation " + operation + " along an axis");
        }
    }

    private void whole(Function<Tensor, Tensor> operation) {
        Supplier<Operand<?>> x = stack.pop();
        stack.push(() -> operation.apply((Tensor) x.get()));
    }

    private void unary(Function<Operand<?>, Object> operation) {
        Supplier<Operand<?>> x = stack.pop();
        stack.push(() -> (Operand<?>) operation.apply(x.get()));
    }

    private void binary(BiFunction<Operand<?>, Operand<?>, Object> operation) {
        Supplier<Operand<?>> y = stack.pop();
        Supplier<Operand<?>> x = stack.pop();
        stack.push(() -> (Operand<?>) operation.apply(x.get(), y.get()));
    }
}
