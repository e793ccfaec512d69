import java.io.File;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.memory.conf.WorkspaceConfiguration;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.api.ops.impl.transforms.strict.ASinh;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.NDArrayIndex;
import org.nd4j.linalg.ops.transforms.Transforms;

/** ND4J as a worker of bin/bench tensor. Each call runs in a workspace, which is its way to reuse memory. */
class Nd4jPeer {
    private static final WorkspaceConfiguration WORKSPACE =
            WorkspaceConfiguration.builder().initialSize(512L << 20).build();
    private static final Map<String, DataType> TYPES = Map.of(
            "float16", DataType.HALF,
            "float32", DataType.FLOAT,
            "float64", DataType.DOUBLE,
            "int8", DataType.INT8,
            "int32", DataType.INT32);
    private static final String BINARY =
            "add|subtract|multiply|divide|remainder|pow|maximum|less|logicalAnd|atan2|matmul|take|concat|where";

    void main(String[] arguments) {
        INDArray values = Nd4j.createFromNpyFile(new File(arguments[0]));
        Map<List<String>, Map<String, INDArray>> known = new HashMap<>();
        round(() -> Nd4j.ones(4, 4).mmul(Nd4j.ones(4, 4)), 1); // Starts its workspace and its BLAS, which takes seconds.
        IO.println("ready1.0.0-M2.1");
        for (String line = IO.readln(); line != null; line = IO.readln()) {
            List<String> words = List.of(line.split(" "));
            try {
                Map<String, INDArray> operands = known.computeIfAbsent(words.subList(1, 4), key -> operands(values, key));
                Deque<Supplier<INDArray>> stack = new ArrayDeque<>();
                for (int i = 4; i < words.size(); i++) {
                    INDArray operand = operands.get(words.get(i));
                    stack.push(operand != null ? () -> operand : apply(words.get(i).split(":"), stack));
                    i += words.get(i).equals("2") ? 1 : 0;
                }
                IO.println("time " + measure(stack.pop(), Long.parseLong(words.getFirst()) * 1_000_000));
            } catch (RuntimeException e) {
                IO.println("time " + e.toString().lines().findFirst().orElseThrow());
            }
        }
    }

    private static Map<String, INDArray> operands(INDArray values, List<String> wanted) {
        DataType type = TYPES.get(wanted.get(0));
        int rows = Integer.parseInt(wanted.get(1));
        int columns = Integer.parseInt(wanted.get(2));
        INDArray both = values.get(NDArrayIndex.interval(0, 2L * rows * columns)).reshape(2, rows, columns);
        INDArray a = both.slice(0).mul(type.isFPType() ? 1 : 40).castTo(type);
        INDArray b = both.slice(1).mul(type.isFPType() ? 1 : 40).castTo(type);
        float[] keys = values.get(NDArrayIndex.interval(0, columns)).toFloatVector();
        long[] order = IntStream.range(0, columns)
                .boxed()
                .sorted(Comparator.comparing(i -> keys[i]))
                .mapToLong(i -> i)
                .toArray();
        return Map.of(
                "a", a,
                "b", b,
                "u", a.sub(1),
                "t", b.transpose(),
                "r", b.getRow(0, true).dup(),
                "c", b.getColumn(0, true).dup(),
                "m", a.lt(b),
                "n", a.lt(1),
                "i", Nd4j.createFromArray(order));
    }

    private static Supplier<INDArray> apply(String[] word, Deque<Supplier<INDArray>> stack) {
        Supplier<INDArray> z = word[0].equals("where") ? stack.pop() : null;
        Supplier<INDArray> y = stack.pop();
        Supplier<INDArray> x = word[0].matches(BINARY) ? stack.pop() : y;
        int[] axes = word.length == 1 || word[0].equals("astype") ? new int[0] : new int[] {Integer.parseInt(word[1])};
        return switch (word[0]) {
            case "2" -> () -> x.get().mul(2);
            case "add" -> () -> x.get().add(y.get());
            case "subtract" -> () -> x.get().sub(y.get());
            case "multiply" -> () -> x.get().mul(y.get());
            case "divide" -> () -> x.get().div(y.get());
            case "remainder" -> () -> Nd4j.math().floorMod(x.get(), y.get());
            case "pow" -> () -> Transforms.pow(x.get(), y.get());
            case "maximum" -> () -> Transforms.max(x.get(), y.get());
            case "less" -> () -> x.get().lt(y.get());
            case "logicalAnd" -> () -> Transforms.and(x.get(), y.get());
            case "atan2" -> () -> Nd4j.math().atan2(x.get(), y.get());
            case "where" -> () -> named("select", axes, x.get(), y.get(), z.get());
            case "matmul" -> () -> x.get().mmul(y.get());
            case "relu" -> () -> Transforms.relu(x.get());
            case "abs" -> () -> Transforms.abs(x.get());
            case "floor" -> () -> Transforms.floor(x.get());
            case "sqrt" -> () -> Transforms.sqrt(x.get());
            case "exp" -> () -> Transforms.exp(x.get());
            case "expm1" -> () -> Transforms.expm1(x.get(), true);
            case "log" -> () -> Transforms.log(x.get());
            case "log1p" -> () -> Transforms.log1p(x.get(), true);
            case "log10" -> () -> Transforms.log(x.get(), 10);
            case "sin" -> () -> Transforms.sin(x.get());
            case "tan" -> () -> Transforms.tan(x.get());
            case "asin" -> () -> Transforms.asin(x.get());
            case "sinh" -> () -> Transforms.sinh(x.get());
            case "asinh" -> () -> Nd4j.exec(new ASinh(x.get(), x.get().ulike()));
            case "tanh" -> () -> Transforms.tanh(x.get());
            case "sigmoid" -> () -> Transforms.sigmoid(x.get());
            case "astype" -> () -> x.get().dataType() == TYPES.get(word[1])
                    ? x.get().dup('c')
                    : x.get().castTo(TYPES.get(word[1]));
            case "sum" -> () -> x.get().sum(axes);
            case "mean" -> () -> x.get().mean(axes);
            case "var" -> () -> x.get().var(false, axes);
            case "max" -> () -> x.get().max(axes);
            case "argmax" -> () -> x.get().argMax(axes);
            case "softmax" -> () -> Nd4j.nn().softmax(x.get(), axes[0]);
            case "logSoftmax" -> () -> Nd4j.nn().logSoftmax(x.get(), axes[0]);
            case "logsumexp" -> () -> Nd4j.math().logSumExp(x.get(), axes);
            case "cumulativeSum" -> () -> x.get().cumsum(axes[0]);
            case "sort" -> () -> Nd4j.sort(x.get().dup(), axes[0], true);
            case "topK" -> () -> named("top_k", new int[] {10}, x.get());
            case "take" -> () -> named("gather", axes, x.get(), y.get());
            case "concat" -> () -> Nd4j.concat(axes[0], x.get(), y.get());
            default -> throw new UnsupportedOperationException("there is no single call for " + word[0]);
        };
    }

    private static INDArray named(String operation, int[] arguments, INDArray... inputs) {
        return Nd4j.exec(DynamicCustomOp.builder(operation)
                .addInputs(inputs)
                .addIntegerArguments(arguments)
                .build())[0];
    }

    private static String measure(Supplier<INDArray> work, long nanos) {
        double total;
        long start = System.nanoTime();
        double first;
        try (MemoryWorkspace _ = Nd4j.getWorkspaceManager().getAndActivateWorkspace(WORKSPACE, "bench")) {
            INDArray result = work.get();
            first = (System.nanoTime() - start) / 1e3;
            total = result.castTo(DataType.DOUBLE).sumNumber().doubleValue();
        }
        if (first > 1e6) {
            return first + " " + total;
        }
        // Calls that take long spend their time in native code, and need no warm-up beyond the first.
        double warm = round(work, nanos);
        for (int i = 0; i < 20 && warm < 1000; i++) {
            warm = round(work, nanos);
        }
        if (warm * 1000 > 3 * nanos) {
            return warm + " " + total;
        }
        double[] times = new double[5];
        Arrays.setAll(times, _ -> round(work, nanos));
        Arrays.sort(times);
        return times[2] + " " + total;
    }

    private static double round(Supplier<INDArray> work, long nanos) {
        long start = System.nanoTime();
        long calls = 0;
        for (; System.nanoTime() - start < nanos; calls++) {
            try (MemoryWorkspace _ = Nd4j.getWorkspaceManager().getAndActivateWorkspace(WORKSPACE, "bench")) {
                work.get();
            }
        }
        return (System.nanoTime() - start) / 1e3 / calls;
    }
}
