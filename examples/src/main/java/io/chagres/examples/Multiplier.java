package io.chagres.examples;

import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.transport.Access;
import io.chagres.transport.Connection;
import io.chagres.transport.Endpoint;
import io.chagres.transport.Region;
import io.chagres.transport.RemoteRegion;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.SplittableRandom;

/** The second JVM of {@link PullCommand}: multiplies, and lets the first read the product where it lies. */
final class Multiplier {
    private Multiplier() {}

    static Tensor factor(int which, int side) {
        return Tensor.uniform(DType.FLOAT32, new SplittableRandom(which), side, side);
    }

    static void main(String[] arguments) {
        try {
            serve(Integer.parseInt(arguments[0]), Integer.parseInt(arguments[1]));
        } catch (IOException | RuntimeException e) {
            System.err.println(e.getMessage());
            System.exit(1);
        }
    }

    private static void serve(int port, int side) throws IOException {
        byte[] secret = System.in.readNBytes(PullCommand.SECRET_BYTES);
        try (Scope scope = Scope.open();
                Endpoint endpoint = Endpoint.builder()
                        .secret(secret)
                        .timeout(PullCommand.TIMEOUT)
                        .open()) {
            Tensor product = factor(0, side).matmul(factor(1, side));
            try (Connection connection =
                            endpoint.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
                    Region region = connection.expose(product.segment(), Access.READ_ONLY)) {
                MemorySegment message = scope.allocate(RemoteRegion.BYTES);
                region.remote().writeTo(message);
                connection.send(message);
                connection.receive(message); // The reader says when it is done.
            }
        }
    }
}
