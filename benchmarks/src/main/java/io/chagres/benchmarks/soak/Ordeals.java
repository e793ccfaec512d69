package io.chagres.benchmarks.soak;

import io.chagres.memory.BudgetExceededException;
import io.chagres.memory.Scope;
import io.chagres.memory.internal.Faults;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.linalg.Linalg;
import io.chagres.tensor.nn.Layer;
import io.chagres.tensor.nn.Layers;
import io.chagres.tensor.nn.Loss;
import io.chagres.tensor.nn.Model;
import io.chagres.tensor.nn.Optimizer;
import io.chagres.tensor.nn.Trainer;
import io.chagres.transport.Access;
import io.chagres.transport.Connection;
import io.chagres.transport.Endpoint;
import io.chagres.transport.Kind;
import io.chagres.transport.Region;
import io.chagres.transport.TransportException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** An executor's part of a round. From its beginning to its end, one allocation in fifty is refused. */
final class Ordeals {
    private static final AtomicLong STRUCK = new AtomicLong();
    private static final Layer NETWORK = Layers.sequential(Layers.dense(64, 128), Layers.relu(), Layers.dense(128, 64));

    private static @Nullable Faults faults;

    private Ordeals() {}

    static synchronized boolean begin(int round) throws IOException {
        Random random = new Random(round);
        faults = Faults.inject(() -> random.nextInt(50) == 0 && STRUCK.incrementAndGet() > 0);
        for (int i = 0; i < 10; i++) {
            long before = STRUCK.get();
            try {
                tensors(random);
            } catch (BudgetExceededException e) {
                requireFaultSince(before, e);
            }
            before = STRUCK.get();
            try {
                connection(i % 2 == 0 ? Kind.SHM : Kind.TCP, random);
            } catch (BudgetExceededException | TransportException e) {
                requireFaultSince(before, e);
            }
        }
        return true;
    }

    /** Returns how many allocations have been refused in all rounds. */
    static synchronized long end() {
        if (faults != null) {
            faults.close();
        }
        return STRUCK.get();
    }

    private static void requireFaultSince(long struck, Exception failure) {
        if (STRUCK.get() == struck) {
            throw new IllegalStateException("a failure that was not injected", failure);
        }
    }

    private static void tensors(Random random) {
        Tensor.zeros(DType.FLOAT32, 1000).exp(); // Left to the collector.
        try (Scope scope = Scope.open();
                Model model = Model.create(NETWORK, 1);
                Trainer trainer = Trainer.open(model, Loss.squared(), Optimizer.adamW(0.01), 1)) {
            Tensor x = Tensor.normal(DType.FLOAT32, random, 64 + random.nextInt(512), 64);
            Linalg.svd(x, false);
            for (int step = 0; step < 5; step++) {
                trainer.step(x, x);
            }
        }
    }

    /** Reads a region and checks it. Then a side closes while a send, a read and a receive are under way. */
    private static void connection(Kind kind, Random random) throws IOException {
        Duration patience = Duration.ofSeconds(10);
        InetSocketAddress any = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        try (Scope scope = Scope.open();
                Endpoint server = Endpoint.builder()
                        .kind(kind)
                        .timeout(patience)
                        .listen(any)
                        .open();
                Endpoint client =
                        Endpoint.builder().kind(kind).timeout(patience).open();
                Connection near = client.connect(server.address());
                Connection far = server.accept(patience)) {
            MemorySegment source = scope.allocate(1 + random.nextInt(4 << 20)).fill((byte) (1 + random.nextInt(100)));
            MemorySegment copy = scope.allocate(source.byteSize());
            Region region = far.expose(source, Access.READ_ONLY);
            near.read(region.remote(), 0, copy);
            if (source.mismatch(copy) != -1) {
                throw new IllegalStateException("a read over " + kind + " gave wrong bytes");
            }
            CompletableFuture<?> underWay = CompletableFuture.allOf(
                    near.sendAsync(source),
                    near.readAsync(region.remote(), 0, copy),
                    near.receiveAsync(scope.allocate(8)));
            (random.nextBoolean() ? near : far).close();
            if (underWay.handle((_, failure) -> failure == null).join()) {
                throw new IllegalStateException("a receive over " + kind + " succeeded with nothing sent");
            }
        }
    }
}
