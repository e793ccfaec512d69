package io.chagres.benchmarks.verbs;

import io.chagres.benchmarks.transport.Processes;
import io.chagres.benchmarks.transport.UcxResult;
import io.chagres.collectives.Group;
import io.chagres.collectives.Reduction;
import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.transport.Connection;
import io.chagres.transport.Endpoint;
import io.chagres.transport.Kind;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;

/**
 * Runs the transport by turns with UCX, and an all-reduce by turns with Open MPI on UCX, on this host's RDMA device. It takes
 * the turns and the compiled {@code allreduce.c}. Our two sides are threads of this JVM, so that they stay warm.
 */
final class StackRace {
    private static final int MESSAGE = 1 << 20;
    private static final int MESSAGES = 50;
    private static final int FLOATS = 1 << 20;
    private static final int CALLS = 6;
    private static final int WARM_TURNS = 3;

    /** UCX connects by datagrams, and drops those of Soft-RoCE unless its check of their address is off. */
    private static final String ON_VERBS = """
            export UCX_TLS=rc_verbs,ud_verbs,self UCX_UD_VERBS_ETH_DGID_CHECK=n UCX_IB_GID_INDEX=1 UCX_LOG_LEVEL=error
            """;

    private static final String UCX = ON_VERBS + """
            ucx_perftest -p $1 > /dev/null 2>&1 &
            sleep 1
            ucx_perftest 127.0.0.1 -p $1 -f -v -t tag_bw -s $2 -n $3 -w 10 || kill $!
            wait
            """;

    private static final String MPI = ON_VERBS + """
            exec mpirun --allow-run-as-root --oversubscribe -np 2 --mca pml ucx --mca pml_ucx_tls any \\
              --mca pml_ucx_devices any --mca btl self --mca osc ^ucx --mca oob_tcp_if_include lo "$@"
            """;

    private StackRace() {}

    private interface Side {
        void run(int rank) throws IOException;
    }

    public static void main(String[] arguments) throws IOException, InterruptedException, ExecutionException {
        int turns = Integer.parseInt(arguments[0]);
        try (Scope scope = Scope.openShared()) {
            bandwidth(turns, scope);
            allReduce(turns, arguments[1]);
        }
    }

    private static void bandwidth(int turns, Scope scope) throws IOException, InterruptedException, ExecutionException {
        try (Endpoint server =
                        Endpoint.builder().kind(Kind.VERBS).listen(anyPort()).open();
                Endpoint client = Endpoint.builder().kind(Kind.VERBS).open();
                Connection sender = client.connect(server.address());
                Connection receiver = server.accept(Duration.ofMinutes(1))) {
            MemorySegment message = scope.allocate(MESSAGE);
            MemorySegment buffer = scope.allocate(MESSAGE);
            for (int turn = -WARM_TURNS; turn < turns; turn++) {
                double seconds = time(rank -> {
                    for (int i = 0; i < MESSAGES; i++) {
                        if (rank == 0) {
                            sender.send(message);
                        } else {
                            receiver.receive(buffer);
                        }
                    }
                });
                if (turn >= 0) {
                    String table = shell(UCX, "" + Processes.freePort(), "" + MESSAGE, "" + MESSAGES);
                    System.out.println("figure bandwidth " + (double) MESSAGES * MESSAGE / (1 << 20) / seconds);
                    System.out.println("figure ucx " + UcxResult.parse(table).mebibytesPerSecond());
                }
            }
        }
    }

    private static void allReduce(int turns, String program)
            throws IOException, InterruptedException, ExecutionException {
        InetSocketAddress master = new InetSocketAddress(InetAddress.getLoopbackAddress(), Processes.freePort());
        FutureTask<Group> joining = new FutureTask<>(() -> join(1, master));
        Thread.ofPlatform().daemon().start(joining);
        try (Group first = join(0, master);
                Group second = joining.get()) {
            List<Group> groups = List.of(first, second);
            List<Tensor> tensors = List.of(Tensor.zeros(DType.FLOAT32, FLOATS), Tensor.zeros(DType.FLOAT32, FLOATS));
            for (int turn = -2 * WARM_TURNS; turn < turns; turn++) {
                double seconds = time(rank -> {
                    for (int i = 0; i < CALLS; i++) {
                        groups.get(rank).allReduce(tensors.get(rank), Reduction.SUM);
                    }
                });
                if (turn >= 0) {
                    String line = lastLine(shell(MPI, program, FLOATS + "x" + CALLS + "x2"));
                    System.out.println("figure allReduce " + 1e6 * seconds / CALLS);
                    System.out.println(line.replace("" + FLOATS, "mpi"));
                }
            }
        }
    }

    private static Group join(int rank, InetSocketAddress master) throws IOException {
        return Group.builder().transport(endpoint -> endpoint.kind(Kind.VERBS)).join(rank, 2, master);
    }

    private static InetSocketAddress anyPort() {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    }

    /** Runs both sides at once, and returns the seconds until both have ended. */
    private static double time(Side side) throws IOException, InterruptedException, ExecutionException {
        FutureTask<Boolean> other = new FutureTask<>(() -> {
            side.run(1);
            return true;
        });
        long start = System.nanoTime();
        Thread.ofPlatform().daemon().start(other);
        side.run(0);
        other.get();
        return (System.nanoTime() - start) / 1e9;
    }

    private static String shell(String script, String... arguments) throws IOException, InterruptedException {
        return Programs.output(Stream.concat(Stream.of("sh", "-c", script, "sh"), Stream.of(arguments))
                .toList());
    }

    private static String lastLine(String output) {
        return output.strip().lines().toList().getLast();
    }
}
