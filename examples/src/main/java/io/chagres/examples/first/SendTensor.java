package io.chagres.examples.first;

import io.chagres.collectives.Group;
import io.chagres.memory.Scope;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.io.Npy;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;

/** Sends the tensor in an .npy file over loopback to a process that knows neither its shape nor its type. */
public final class SendTensor {
    private static final int RECEIVER = 0;
    private static final int SENDER = 1;

    private SendTensor() {}

    public static void main(String[] args) throws IOException {
        if (args.length != 3 || !args[0].matches("send|receive") || !args[1].matches("[1-9]\\d{0,4}")) {
            System.err.println("usage: SendTensor send PORT IN.npy | SendTensor receive PORT OUT.npy");
            System.exit(2);
        }
        InetSocketAddress address = new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(args[1]));
        Path file = Path.of(args[2]);
        try (Scope scope = Scope.open()) {
            if (args[0].equals("send")) {
                Tensor tensor = Npy.read(file);
                try (Group group = join(SENDER, address)) {
                    group.send(tensor, RECEIVER);
                }
            } else {
                try (Group group = join(RECEIVER, address)) {
                    Tensor tensor = group.receive(SENDER);
                    Npy.write(file, tensor);
                    IO.println("received " + tensor.dtype() + " " + Arrays.toString(tensor.shape()));
                }
            }
        }
    }

    private static Group join(int rank, InetSocketAddress address) throws IOException {
        return Group.builder().timeout(Duration.ofSeconds(30)).join(rank, 2, address);
    }
}
