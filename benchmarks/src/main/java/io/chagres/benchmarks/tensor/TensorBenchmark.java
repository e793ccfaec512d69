package io.chagres.benchmarks.tensor;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.chagres.benchmarks.Worker;
import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.io.Npy;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import javax.management.JMException;
import javax.management.ObjectName;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/**
 * Chagres as a {@link Worker}. For each line "MILLISECONDS TYPE ROWS COLUMNS PROGRAM" it warms up and measures five rounds of that
 * length, or just one if a call is far longer. All cases run in this one JVM, which has used every type before the first.
 */
public class TensorBenchmark {
    private static final int LONGEST_WARM_UP = 300;
    private static volatile Supplier<Tensor> work = () -> Tensor.zeros(DType.BOOL);

    /** Each call opens a scope, allocates its result and frees it. */
    @Benchmark
    public Object call() {
        try (Scope scope = Scope.open()) {
            return work.get();
        }
    }

    public static void main(String[] arguments) throws IOException, RunnerException, JMException {
        Tensor values = Npy.read(Path.of(arguments[0]));
        useEveryType();
        System.out.println("ready");
        Map<List<String>, Map<String, Tensor>> known = new HashMap<>();
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = requests.readLine(); line != null; line = requests.readLine()) {
            List<String> words = List.of(line.split(" ", -1));
            work = Calls.of(
                    words.subList(4, words.size()),
                    known.computeIfAbsent(words.subList(1, 4), wanted -> operands(values, wanted)));
            double total;
            try (Scope scope = Scope.open()) {
                total = work.get().astype(DType.FLOAT64).sum().item();
            }
            TimeValue round = TimeValue.milliseconds(Long.parseLong(words.getFirst()));
            warmUp(round);
            System.out.println("time " + measure(round) + " " + total);
        }
    }

    /** Calls for twenty rounds, and on until the JIT compilers have had nothing to do for five. */
    private static void warmUp(TimeValue round) throws JMException {
        TensorBenchmark benchmark = new TensorBenchmark();
        for (int i = 0, quiet = 0; (i < 20 || quiet < 5) && i < LONGEST_WARM_UP; i++) {
            long end = System.nanoTime() + round.convertTo(TimeUnit.NANOSECONDS);
            while (System.nanoTime() < end) {
                benchmark.call();
            }
            Object queue = ManagementFactory.getPlatformMBeanServer()
                    .invoke(new ObjectName("com.sun.management:type=DiagnosticCommand"), "compilerQueue", null, null);
            quiet = queue.toString().contains("::") ? 0 : quiet + 1;
        }
    }

    private static double measure(TimeValue round) throws RunnerException {
        return new Runner(new OptionsBuilder()
                        .include(TensorBenchmark.class.getName())
                        .forks(0)
                        .mode(Mode.AverageTime)
                        .timeUnit(TimeUnit.MICROSECONDS)
                        .warmupIterations(1)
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

    /** For a type, a number of rows and one of columns. */
    private static Map<String, Tensor> operands(Tensor values, List<String> wanted) {
        DType type = Calls.type(wanted.get(0));
        long rows = Long.parseLong(wanted.get(1));
        long columns = Long.parseLong(wanted.get(2));
        Tensor both = values.narrow(0, 0, 2 * rows * columns).reshape(2, rows, columns);
        Tensor a = both.select(0, 0).multiply(type.isFloating() ? 1 : 40).astype(type);
        Tensor b = both.select(0, 1).multiply(type.isFloating() ? 1 : 40).astype(type);
        return Map.of(
                "a", a,
                "b", b,
                "u", a.subtract(1),
                "t", b.matrixTranspose(),
                "r", b.select(0, 0).copy(),
                "c", b.narrow(1, 0, 1).copy(),
                "m", a.less(b),
                "n", a.less(1),
                "i", both.select(0, 0).select(0, 0).argsort(0));
    }
}
