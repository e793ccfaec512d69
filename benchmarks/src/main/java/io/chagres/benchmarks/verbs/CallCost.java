package io.chagres.benchmarks.verbs;

import io.chagres.memory.Scope;
import io.chagres.verbs.Access;
import io.chagres.verbs.CompletionQueue;
import io.chagres.verbs.CompletionStatus;
import io.chagres.verbs.Completions;
import io.chagres.verbs.Device;
import io.chagres.verbs.LocalPort;
import io.chagres.verbs.MemoryRegion;
import io.chagres.verbs.PortSelector;
import io.chagres.verbs.ProtectionDomain;
import io.chagres.verbs.QueuePair;
import io.chagres.verbs.QueuePairOptions;
import io.chagres.verbs.RemoteRegion;
import io.chagres.verbs.Signal;
import java.util.Arrays;

/**
 * Times the public API over the device of {@code provider.c}. It takes a number of batches, and prints the
 * median nanoseconds of a post, a poll that finds one completion, and a poll that finds none. It is a plain
 * loop rather than JMH so that {@code calls.c} can be its exact twin.
 */
final class CallCost {
    private static final int BATCH = 1024;

    private CallCost() {}

    public static void main(String[] arguments) {
        int batches = Integer.parseInt(arguments[0]);
        long[][] times = new long[3][batches];
        LocalPort port = PortSelector.any().choose();
        try (Scope scope = Scope.open();
                Device device = Device.open(port.device())) {
            ProtectionDomain domain = device.createProtectionDomain();
            CompletionQueue queue = device.createCompletionQueue(2 * BATCH);
            QueuePair pair = domain.createQueuePair(
                    port, queue, queue, QueuePairOptions.defaults().withSendDepth(BATCH));
            pair.connect(pair.address());
            MemoryRegion region = domain.register(scope.allocate(8 * BATCH), Access.REMOTE_WRITE);
            RemoteRegion remote = region.remote();
            Completions done = new Completions(1);
            for (int batch = 0; batch < batches; batch++) {
                long start = System.nanoTime();
                post(pair, region, remote);
                long posted = System.nanoTime();
                poll(queue, done);
                long polled = System.nanoTime();
                pollEmpty(queue, done);
                times[2][batch] = System.nanoTime() - polled;
                times[1][batch] = polled - posted;
                times[0][batch] = posted - start;
            }
        }
        for (long[] call : times) {
            Arrays.sort(call);
            System.out.println(call[batches / 2] / (double) BATCH);
        }
    }

    private static void post(QueuePair pair, MemoryRegion region, RemoteRegion remote) {
        for (int i = 0; i < BATCH; i++) {
            pair.write(i, region, 8L * i, 8, remote, 8L * i, Signal.ALWAYS);
        }
    }

    private static void poll(CompletionQueue queue, Completions done) {
        for (int i = 0; i < BATCH; i++) {
            if (queue.poll(done) != 1 || done.status(0) != CompletionStatus.SUCCESS || done.id(0) != i) {
                throw new IllegalStateException("request " + i + " did not complete");
            }
        }
    }

    private static void pollEmpty(CompletionQueue queue, Completions done) {
        for (int i = 0; i < BATCH; i++) {
            if (queue.poll(done) != 0) {
                throw new IllegalStateException("a request completed twice");
            }
        }
    }
}
