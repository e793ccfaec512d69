import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.memory.conf.WorkspaceConfiguration;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.ops.transforms.Transforms;

/** ND4J as a worker of bin/bench tensor. Each call runs in a workspace, which is its way to reuse memory. */
class Nd4jPeer {
    private static final WorkspaceConfiguration WORKSPACE =
            WorkspaceConfiguration.builder().initialSize(512L << 20).build();

    void main() {
        Map<List<String>, Map<String, INDArray>> byShape = new HashMap<>();
        Nd4j.zeros(1);
        IO.println("ready1.0.0-M2.1");
        for (String line = IO.readln(); line != null; line = IO.readln()) {
            List<String> words = List.of(line.split(" "));
            Map<String, INDArray> operands = byShape.computeIfAbsent(words.subList(1, 3), Nd4jPeer::operands);
            Deque<Supplier<INDArray>> stack = new ArrayDeque<>();
            for (int i = 3; i < words.size(); i++) {
                INDArray operand = operands.get(words.get(i));
                stack.push(operand != null ? () -> operand : apply(words.get(i), stack));
                i += words.get(i).equals("2") ? 1 : 0;
            }
            IO.println("time " + measure(stack.pop(), Long.parseLong(words.getFirst()) * 1_000_000));
        }
    }

    private static Map<String, INDArray> operands(List<String> sizes) {
        long[] shape = sizes.stream().mapToLong(Long::parseLong).toArray();
        INDArray a = Nd4j.rand(DataType.FLOAT, shape).addi(0.5);
        INDArray b = Nd4j.rand(DataType.FLOAT, shape).addi(0.5);
        return Map.of("a", a, "b", b, "r", b.getRow(0, true).dup(), "t", b.transpose());
    }

    private static Supplier<INDArray> apply(String operation, Deque<Supplier<INDArray>> stack) {
        Supplier<INDArray> y = stack.pop();
        Supplier<INDArray> x = operation.matches("add|subtract|multiply|divide|less|matmul") ? stack.pop() : y;
        return switch (operation) {
            case "2" -> () -> x.get().mul(2);
            case "add" -> () -> x.get().add(y.get());
            case "subtract" -> () -> x.get().sub(y.get());
            case "multiply" -> () -> x.get().mul(y.get());
            case "divide" -> () -> x.get().div(y.get());
            case "less" -> () -> x.get().lt(y.get());
            case "matmul" -> () -> x.get().mmul(y.get());
            case "relu" -> () -> Transforms.relu(x.get());
            case "abs" -> () -> Transforms.abs(x.get());
            case "exp" -> () -> Transforms.exp(x.get());
            case "log" -> () -> Transforms.log(x.get());
            case "tanh" -> () -> Transforms.tanh(x.get());
            case "sin" -> () -> Transforms.sin(x.get());
            case "softmax" -> () -> Transforms.softmax(x.get());
            case "sum" -> () -> x.get().sum();
            case "sum0" -> () -> x.get().sum(0);
            case "max" -> () -> x.get().max();
            case "argmax1" -> () -> x.get().argMax(1);
            default -> throw new IllegalArgumentException("there is no operation " + operation);
        };
    }

    private static double measure(Supplier<INDArray> work, long nanos) {
        // Calls that take long spend their time in native code, and need no warm-up beyond the first.
        for (int i = 0; i < 10 && round(work, nanos) < 1000; i++) {}
        double[] times = new double[5];
        Arrays.setAll(times, _ -> round(work, nanos));
        Arrays.sort(times);
        return times[2];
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
