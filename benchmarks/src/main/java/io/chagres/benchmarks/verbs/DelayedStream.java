package io.chagres.benchmarks.verbs;

import io.chagres.benchmarks.transport.Processes;
import io.chagres.memory.Scope;
import io.chagres.transport.Connection;
import io.chagres.transport.Endpoint;
import io.chagres.transport.Kind;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** In each of the lab's two guests: streams messages of 4 MiB from the second to the first, by turns with {@code ib_send_bw}. */
final class DelayedStream {
    private static final int MESSAGE = 4 << 20;
    private static final int MESSAGES = 6;
    private static final int WARM_STREAMS = 50;
    private static final int WARM_MESSAGE = 32 << 10;
    private static final int PORT = 7471;

    private final boolean sends = "2".equals(System.getenv("LAB_HOST"));
    private final InetSocketAddress receiver =
            new InetSocketAddress(System.getenv(sends ? "LAB_PEER" : "LAB_ADDR"), PORT);

    private DelayedStream() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        new DelayedStream().run(Integer.parseInt(arguments[0]));
    }

    private void run(int turns) throws IOException, InterruptedException {

        Endpoint.Builder builder = Endpoint.builder().kind(Kind.VERBS).allowUnauthenticated();
        try (Endpoint endpoint = (sends ? builder : builder.listen(receiver)).open();
                Connection peer =
                        sends ? Processes.connect(endpoint, receiver) : endpoint.accept(Duration.ofMinutes(1));
                Scope scope = Scope.open()) {
            MemorySegment message = scope.allocate(MESSAGE);
            for (int i = 0; i < WARM_STREAMS; i++) {
                stream(peer, message.asSlice(0, WARM_MESSAGE));
            }
            Programs.output(List.of("tc", "qdisc", "add", "dev", "lab0", "root", "netem", "delay", "2ms"));
            stream(peer, message);
            for (int turn = 0; turn < turns; turn++) {
                long start = System.nanoTime();
                stream(peer, message);
                double ours = (double) MESSAGES * MESSAGE / (1 << 20) / ((System.nanoTime() - start) / 1e9);
                String theirs = perftest();
                if (sends) {
                    System.out.println("figure ours " + ours + "\nfigure theirs " + theirs);
                }
                peer.exchange(message, 0, 1, peer, message, 1, 1);
            }
        }
    }

    private void stream(Connection peer, MemorySegment message) throws IOException {
        for (int i = 0; i < MESSAGES; i++) {
            if (sends) {
                peer.send(message);
            } else {
                peer.receive(message);
            }
        }
    }

    /** Returns the average in MiB/s. A guest has one core, which the driver needs, so the receiver sleeps on events. */
    private String perftest() throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of("ib_send_bw", "-F", "-x", "1", "-e"));
        command.addAll(List.of("-s", "" + MESSAGE, "-n", "" + MESSAGES, "--output", "bandwidth"));
        if (sends) {
            Thread.sleep(1500);
            command.add(receiver.getHostString());
        }
        List<String> lines = Programs.output(command).strip().lines().toList();
        return lines.isEmpty() ? "" : lines.getLast().strip();
    }
}
