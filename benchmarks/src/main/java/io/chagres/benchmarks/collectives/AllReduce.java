package io.chagres.benchmarks.collectives;

import com.sun.management.ThreadMXBean;
import io.chagres.collectives.Group;
import io.chagres.collectives.Reduction;
import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.transport.Kind;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** One rank of {@link CollectivesSuite}. {@code allreduce.c} does the same with MPI. */
final class AllReduce {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final int WARM_BATCHES = 30;

    private AllReduce() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        InetSocketAddress master =
                new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(arguments[2]));
        try (Group group = Group.builder()
                .transport(endpoint -> endpoint.kind(Kind.valueOf(arguments[3])))
                .join(Integer.parseInt(arguments[0]), Integer.parseInt(arguments[1]), master)) {
            for (String work : arguments[4].split(",", -1)) {
                String[] numbers = work.split("x", -1);
                try (Scope _ = Scope.open()) {
                    measure(
                            group,
                            Integer.parseInt(numbers[0]),
                            Integer.parseInt(numbers[1]),
                            Integer.parseInt(numbers[2]));
                }
            }
        }
    }

    private static void measure(Group group, int floats, int calls, int warmCalls)
            throws IOException, InterruptedException {
        Tensor tensor = Tensor.full(DType.FLOAT32, 1, floats);
        repeat(group, tensor, 1);
        if (tensor.getDouble(0) != group.size() || tensor.getDouble(floats - 1L) != group.size()) {
            throw new IllegalStateException("the sum is wrong");
        }
        tensor.segment().fill((byte) 0); // Repeated sums of anything else would overflow.
        // The ranks spin, so the warm-up pauses to leave the compiler a core.
        for (int i = 0; i < WARM_BATCHES; i++) {
            repeat(group, tensor, Math.max(1, warmCalls / WARM_BATCHES));
            Thread.sleep(5L * group.size() * group.size() / 2);
        }
        repeat(group, tensor, Math.max(1, calls / 20));
        long garbage = THREADS.getCurrentThreadAllocatedBytes();
        long start = System.nanoTime();
        repeat(group, tensor, calls);
        double micros = (System.nanoTime() - start) / 1e3 / calls;
        garbage = THREADS.getCurrentThreadAllocatedBytes() - garbage;
        if (group.rank() == 0) {
            System.out.println("figure " + floats + " " + micros);
            System.out.println("figure " + floats + "Garbage " + (double) garbage / calls);
        }
    }

    private static void repeat(Group group, Tensor tensor, int calls) throws IOException {
        for (int i = 0; i < calls; i++) {
            group.allReduce(tensor, Reduction.SUM);
        }
    }
}
