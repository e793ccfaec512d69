package io.chagres.examples;

import io.chagres.examples.cluster.Workspace;
import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.transport.Connection;
import io.chagres.transport.Endpoint;
import io.chagres.transport.Kind;
import io.chagres.transport.RemoteRegion;
import io.chagres.transport.TransportTimeoutException;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code bin/demo pull}: this JVM is the reader, and {@link Multiplier} is the other. */
@Command(
        name = "pull",
        description = "Starts a second JVM that multiplies two tensors, and pulls the product straight into a"
                + " tensor of this one with a one-sided read.")
final class PullCommand implements Callable<Integer> {
    static final int SECRET_BYTES = 32;

    /** Long enough for an emulated machine. */
    static final Duration TIMEOUT = Duration.ofMinutes(3);

    enum Transport {
        AUTO,
        SHM,
        VERBS,
        TCP
    }

    @Option(names = "--transport", description = "auto (the default), shm, verbs or tcp.")
    private Transport transport = Transport.AUTO;

    @Option(names = "--side", description = "The rows and columns of the matrices (${DEFAULT-VALUE}).")
    private int side = 512;

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (side < 1) {
            throw new IllegalArgumentException("--side is " + side + ", but must be 1 or more");
        }
        byte[] secret = new byte[SECRET_BYTES];
        new SecureRandom().nextBytes(secret);
        Endpoint.Builder builder = Endpoint.builder()
                .listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                .secret(secret)
                .timeout(TIMEOUT);
        if (transport != Transport.AUTO) {
            builder.kind(Kind.valueOf(transport.name()));
        }
        try (Endpoint endpoint = builder.open();
                Workspace workspace = Workspace.open();
                Scope scope = Scope.open()) {
            Tensor product = Tensor.zeros(DType.FLOAT32, side, side);
            Process multiplier = startMultiplier(workspace, endpoint.address().getPort(), secret);
            try (Connection connection = accept(endpoint, multiplier)) {
                MemorySegment message = scope.allocate(RemoteRegion.BYTES);
                connection.receive(message);
                long began = System.nanoTime();
                connection.read(RemoteRegion.readFrom(message), 0, product.segment());
                double seconds = (System.nanoTime() - began) / 1e9;
                connection.send(MemorySegment.NULL);

                Products.spotCheck(Multiplier.factor(0, side), Multiplier.factor(1, side), product);
                Table.row(
                        "pull", "%d x %d float32 from process %d; the product is right", side, side, multiplier.pid());
                Table.row("  read", "%,d bytes in %.3f s", product.segment().byteSize(), seconds);
                Table.row(
                        "  transport",
                        "%s: %s",
                        connection.kind().name().toLowerCase(Locale.ROOT),
                        connection.reason());
                multiplier.waitFor(TIMEOUT);
            }
        }
        return 0;
    }

    private Process startMultiplier(Workspace workspace, int port, byte[] secret) throws IOException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), Multiplier.class.getName()));
        command.addAll(List.of(Integer.toString(port), Integer.toString(side)));
        Process process = workspace.start(new ProcessBuilder(command).redirectErrorStream(true));
        try (OutputStream input = process.getOutputStream()) {
            input.write(secret); // Not an argument, which every user of the machine could see.
        }
        return process;
    }

    private static Connection accept(Endpoint endpoint, Process multiplier) throws IOException {
        for (long second = 0; second < TIMEOUT.toSeconds() && multiplier.isAlive(); second++) {
            try {
                return endpoint.accept(Duration.ofSeconds(1));
            } catch (TransportTimeoutException e) {
                // Look again whether it still runs.
            }
        }
        multiplier.toHandle().destroyForcibly();
        throw new IOException("the second JVM did not connect: "
                + new String(multiplier.getInputStream().readAllBytes(), StandardCharsets.UTF_8).strip());
    }
}
