package io.chagres.benchmarks.verbs;

import com.sun.management.OperatingSystemMXBean;
import io.chagres.memory.Scope;
import io.chagres.transport.Connection;
import io.chagres.transport.Endpoint;
import io.chagres.transport.Kind;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;

/**
 * Streams messages of 1 MiB over a provider that moves no payload, so that only the transport's own work is left. One
 * thread is both the sender and the receiver. It prints gigabits for each second of the whole process's CPU time.
 */
final class IdleStream {
    private static final int MESSAGE = 1 << 20;

    private IdleStream() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        int messages = Integer.parseInt(arguments[0]);
        OperatingSystemMXBean system = (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        try (Endpoint endpoint = Endpoint.builder()
                        .kind(Kind.VERBS)
                        .pinnedMemory(7 << 20) // What the default memlock limit leaves, and so its chunks.
                        .listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                        .open();
                Connection sender = endpoint.connect(endpoint.address());
                Connection receiver = endpoint.accept(Duration.ofMinutes(1));
                Scope scope = Scope.open()) {
            MemorySegment message = scope.allocate(MESSAGE);
            MemorySegment buffer = scope.allocate(MESSAGE);
            for (int turn = -3; turn < 5; turn++) {
                long start = system.getProcessCpuTime();
                for (int i = 0; i < messages; i++) {
                    sender.exchange(message, receiver, buffer);
                }
                if (turn < 0) {
                    Thread.sleep(200); // Leaves the compiler a core.
                } else {
                    double nanos = (double) (system.getProcessCpuTime() - start);
                    System.out.println("figure ours " + 8.0 * MESSAGE * messages / nanos);
                }
            }
        }
    }
}
