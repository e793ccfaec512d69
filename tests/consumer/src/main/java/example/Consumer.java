package example;

import io.chagres.collectives.Group;
import io.chagres.collectives.Reduction;
import io.chagres.collectives.Seat;
import io.chagres.memory.MemorySnapshot;
import io.chagres.memory.MemorySnapshotMXBean;
import io.chagres.memory.Scope;
import io.chagres.tensor.Blas;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.linalg.Linalg;
import io.chagres.verbs.Verbs;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.FutureTask;
import javax.management.ObjectName;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;

/** Reaches every native library, and all that depends on what a module exports. */
public final class Consumer {
    private Consumer() {}

    public static void main(String[] arguments) throws Exception {
        InetSocketAddress any = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        try (Recording recording = new Recording();
                Seat first = Group.builder().listen(any);
                Seat second = Group.builder().listen(any)) {
            recording.start();
            List<InetSocketAddress> addresses = List.of(first.address(), second.address());
            FutureTask<Double> other = new FutureTask<>(() -> sum(second.join(1, addresses)));
            new Thread(other).start();
            System.out.println("sums " + sum(first.join(0, addresses)) + " " + other.get());
            recording.dump(Path.of("consumer.jfr"));
        }
        RecordingFile.readAllEvents(Path.of("consumer.jfr")).stream()
                .map(event -> "event " + event.getEventType().getName())
                .distinct()
                .forEach(System.out::println);
        MemorySnapshot.take();
        ObjectName bean = new ObjectName(MemorySnapshotMXBean.NAME);
        System.out.println("live " + ManagementFactory.getPlatformMBeanServer().getAttribute(bean, "Live"));
        System.out.println(Blas.inUse().reason() +  "\n" + Verbs.unavailableReason().orElse("RDMA works"));
        System.out.println("in " + Tensor.class.getModule());
    }

    private static double sum(Group group) throws Exception {
        try (group;
                Scope scope = Scope.open()) {
            Tensor eye = Tensor.eye(DType.FLOAT32, 512, 512);
            Tensor product = Linalg.inv(eye).matmul(eye).relu();
            group.allReduce(product, Reduction.SUM);
            return product.sum().item();
        }
    }
}
