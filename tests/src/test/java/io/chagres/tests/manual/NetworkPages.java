package io.chagres.tests.manual;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.collectives.Group;
import io.chagres.collectives.Reduction;
import io.chagres.collectives.Seat;
import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.nn.Layers;
import io.chagres.tensor.nn.Loss;
import io.chagres.tensor.nn.Model;
import io.chagres.tensor.nn.Optimizer;
import io.chagres.tensor.nn.Trainer;
import io.chagres.testing.Ports;
import io.chagres.transport.Access;
import io.chagres.transport.Connection;
import io.chagres.transport.Endpoint;
import io.chagres.transport.Region;
import io.chagres.transport.RemoteRegion;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** The docs' fragments on connections and groups, word for word, with what they take as given. */
final class NetworkPages {
    private static final InetSocketAddress ANY = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    private NetworkPages() {}

    static void main() throws Exception {
        InetSocketAddress address = new InetSocketAddress(ANY.getAddress(), Ports.free());
        byte[] secret = "sixteen or more bytes".getBytes(UTF_8);
        try (ExecutorService threads = Executors.newCachedThreadPool();
                Scope scope = Scope.openShared();
                Seat first = Group.builder().listen(ANY);
                Seat second = Group.builder().listen(ANY)) {
            Future<?> owner = threads.submit(() -> own(scope, address, secret, scope.allocateFrom("hello")));
            MemorySegment copy = scope.allocate(6);
            for (int tries = 1; ; tries++) {
                try {
                    pull(scope, address, secret, copy);
                    break;
                } catch (IOException e) { // The owner may not listen yet.
                    assertThat(tries).as("%s", e).isLessThan(600);
                    Thread.sleep(100);
                }
            }
            owner.get();
            assertThat(copy.getString(0)).isEqualTo("hello");

            List<InetSocketAddress> addresses = List.of(first.address(), second.address());
            Future<Double> other = threads.submit(() -> train(second.join(1, addresses)));
            assertThat(train(first.join(0, addresses))).isEqualTo(other.get());
        }
        System.out.println("done");
    }

    private static boolean own(Scope scope, InetSocketAddress address, byte[] secret, MemorySegment result)
            throws IOException {
        try (Endpoint endpoint =
                        Endpoint.builder().listen(address).secret(secret).open();
                Connection reader = endpoint.accept(Duration.ofMinutes(1));
                Region region = reader.expose(result, Access.READ_ONLY)) {
            MemorySegment note = scope.allocate(RemoteRegion.BYTES);
            region.remote().writeTo(note);
            reader.send(note);
            reader.receive(note);
        }
        return true;
    }

    private static void pull(Scope scope, InetSocketAddress address, byte[] secret, MemorySegment copy)
            throws IOException {
        try (Endpoint endpoint = Endpoint.builder().secret(secret).open();
                Connection owner = endpoint.connect(address)) {
            MemorySegment note = scope.allocate(RemoteRegion.BYTES);
            owner.receive(note);
            owner.read(RemoteRegion.readFrom(note), 0, copy);
            owner.send(note.asSlice(0, 0));
        }
    }

    private static double train(Group group) throws IOException {
        try (group;
                Model model = Model.create(Layers.dense(1, 1), 1);
                Trainer trainer = Trainer.open(model, Loss.squared(), Optimizer.sgd(0.1, 0), 1)) {
            Tensor x = Tensor.full(DType.FLOAT32, 1 + group.rank(), 1, 1);
            Tensor y = x.multiply(2);
            trainer.differentiate(x, y);
            group.allReduce(trainer.gradient(), Reduction.MEAN);
            trainer.update();
            return model.weights().get("weight").item();
        }
    }
}
