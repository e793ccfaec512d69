package io.chagres.benchmarks.tensor;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Expression;
import io.chagres.tensor.Operand;
import io.chagres.tensor.Tensor;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Chagres as a {@link Worker}. All cases run in this one JVM, which has used every type before the first. */
public class TensorBenchmark {
    private static volatile Supplier<?> work = () -> "";

    /** Each call opens a scope, allocates its result and frees it. */
    @Benchmark
    public Object call() {
        try (Scope scope = Scope.open()) {
            return work.get();
        }
    }

    public static void main(String[] arguments) throws IOException, RunnerException {
        useEveryType();
        System.out.println("ready");
        Map<String, Map<String, Tensor>> byShape = new HashMap<>();
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = requests.readLine(); line != null; line = requests.readLine()) {
            List<String> words = List.of(line.split(" ", -1));
            Map<String, Tensor> operands = byShape.computeIfAbsent(
                    words.subList(1, 3).toString(),
                    _ -> operands(Long.parseLong(words.get(1)), Long.parseLong(words.get(2))));
            work = compile(words.subList(3, words.size()), operands);
            System.out.println("time " + measure(TimeValue.milliseconds(Long.parseLong(words.getFirst()))));
        }
    }

    private static double measure(TimeValue round) throws RunnerException {
        return new Runner(new OptionsBuilder()
                        .include(TensorBenchmark.class.getName())
                        .forks(0)
                        .mode(Mode.AverageTime)
                        .timeUnit(TimeUnit.MICROSECONDS)
                        .warmupIterations(10)
                        .warmupTime(round)
                        .measurementIterations(5)
                        .measurementTime(round)
                        .shouldFailOnError(true)
                        .verbosity(VerboseMode.SILENT)
                        .build())
                .runSingle()
                .getPrimaryResult()
                .getStatistics()
                .getPercentile(50);
    }

    private static void useEveryType() {
        for (int round = 0; round < 300; round++) {
            for (DType dtype : DType.values()) {
                try (Scope scope = Scope.open()) {
                    Tensor x = Tensor.ones(dtype, 8, 40);
                    x.add(x).multiply(x.flip()).maximum(x).less(x).sum();
                    x.matmul(x.matrixTranspose()).exp().max(0);
                    x.softmax(-1).sum(0);
                }
            }
        }
    }

    private static Map<String, Tensor> operands(long rows, long columns) {
        SplittableRandom random = new SplittableRandom(1);
        Tensor a = Tensor.uniform(DType.FLOAT32, random, rows, columns).addInPlace(0.5);
        Tensor b = Tensor.uniform(DType.FLOAT32, random, rows, columns).addInPlace(0.5);
        return Map.of("a", a, "b", b, "r", b.select(0, 0).copy(), "t", b.matrixTranspose());
    }

    /** A chain starts with {@code lazy()} and is built anew in every call, as a user's would be. */
    private static Supplier<?> compile(List<String> program, Map<String, Tensor> operands) {
        Deque<Supplier<Operand<?>>> stack = new ArrayDeque<>();
        boolean chain = program.size() > 3;
        for (int i = 0; i < program.size(); i++) {
            Tensor operand = operands.get(program.get(i));
            if (operand != null) {
                stack.push(chain && i == 0 ? operand::lazy : () -> operand);
            } else if (program.get(i).equals("2")) {
                Supplier<Operand<?>> x = stack.pop();
                stack.push(() -> (Operand<?>) x.get().multiply(2));
                i++;
            } else {
                stack.push(apply(program.get(i), stack));
            }
        }
        Supplier<Operand<?>> result = stack.pop();
        return chain ? () -> ((Expression) result.get()).evaluate() : result;
    }

    private static Supplier<Operand<?>> apply(String operation, Deque<Supplier<Operand<?>>> stack) {
        Supplier<Operand<?>> y = stack.pop();
        Supplier<Operand<?>> x = operation.matches("add|subtract|multiply|divide|less|matmul") ? stack.pop() : y;
        return switch (operation) {
            case "add" -> () -> (Operand<?>) x.get().add(y.get());
            case "subtract" -> () -> (Operand<?>) x.get().subtract(y.get());
            case "multiply" -> () -> (Operand<?>) x.get().multiply(y.get());
            case "divide" -> () -> (Operand<?>) x.get().divide(y.get());
            case "less" -> () -> (Operand<?>) x.get().less(y.get());
            case "relu" -> () -> (Operand<?>) x.get().relu();
            case "abs" -> () -> (Operand<?>) x.get().abs();
            case "exp" -> () -> (Operand<?>) x.get().exp();
            case "log" -> () -> (Operand<?>) x.get().log();
            case "tanh" -> () -> (Operand<?>) x.get().tanh();
            case "sin" -> () -> (Operand<?>) x.get().sin();
            case "matmul" -> () -> ((Tensor) x.get()).matmul((Tensor) y.get());
            case "sum" -> () -> ((Tensor) x.get()).sum();
            case "sum0" -> () -> ((Tensor) x.get()).sum(0);
            case "max" -> () -> ((Tensor) x.get()).max();
            case "argmax1" -> () -> ((Tensor) x.get()).argmax(1);
            case "softmax" -> () -> ((Tensor) x.get()).softmax(1);
            default -> throw new IllegalArgumentException("there is no operation " + operation);
        };
    }
}
