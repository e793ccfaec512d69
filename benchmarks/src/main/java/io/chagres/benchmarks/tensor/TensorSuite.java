package io.chagres.benchmarks.tensor;

import io.chagres.benchmarks.Row;
import io.chagres.benchmarks.Suite;
import io.chagres.benchmarks.Worker;
import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** Measures each case in every library in turn, so that the machine's moods fall on all alike. */
public final class TensorSuite implements Suite {
    static final String VECTOR_FLAG = "--add-modules=jdk.incubator.vector";

    /** For warm JVMs. A heap that grows pays for each fresh page, which can make a tiny call ten times as slow for a moment. */
    static final List<String> RESIDENT_HEAP = List.of("-Xms1g", "-XX:+AlwaysPreTouch");

    private static final String FIRST = "first matmul of a fresh JVM";

    @Override
    public void run(Run run) throws IOException, InterruptedException {
        for (int threads = 1; threads <= 2; threads++) {
            String suffix = threads == 1 ? ", 1 thread" : ", 2 threads";
            List<Case> cases = Case.all().stream()
                    .filter(each -> run.wants(each.name() + suffix))
                    .toList();
            if (!cases.isEmpty()) {
                compare(run, cases, threads, suffix);
            }
        }
        new ColdRace(run).run();
        if (run.wants(FIRST)) {
            double[] seconds = new double[run.quick() ? 2 : 5]; // The first may have to unpack the library.
            for (int i = 0; i < seconds.length; i++) {
                long start = System.nanoTime();
                try (Worker fresh = new Worker("Chagres", 1, java(FirstProduct.class.getName()))) {
                    fresh.await("done");
                    seconds[i] = (double) (System.nanoTime() - start) / 1e9;
                }
            }
            run.rows().accept(Row.ofTime(FIRST, "the limit", "s", median(seconds), 1, 1.0));
        }
    }

    private static double median(double[] values) {
        Arrays.sort(values);
        return values[(values.length - 1) / 2];
    }

    static List<String> java(String main, String... arguments) {
        List<String> command = new ArrayList<>(List.of(
                Peers.JAVA,
                "--enable-native-access=ALL-UNNAMED",
                VECTOR_FLAG,
                "-Djmh.ignoreLock=true",
                "-cp",
                System.getProperty("java.class.path"),
                main));
        command.addAll(List.of(arguments));
        return command;
    }

    private static void compare(Run run, List<Case> cases, int threads, String suffix)
            throws IOException, InterruptedException {
        Peers available = new Peers(run.checkout());
        Map<String, List<String>> commands = available.commands();
        List<Worker> peers = new ArrayList<>();
        List<String> java = java(TensorBenchmark.class.getName(), available.values());
        java.addAll(1, RESIDENT_HEAP);
        try (Worker ours = new Worker("Chagres", threads, java)) {
            commands.forEach((name, command) -> start(name, threads, command, peers));
            ours.await("ready");
            for (Case each : cases) {
                Worker.Result result = ours.measure(each.request(run.quick()));
                System.out.printf("%s%s (%s): %.2f us%n", each.name(), suffix, each.program(), result.time());
                for (Worker peer : peers) {
                    if (!peer.name.equals(Peers.C) || each.program().endsWith("matmul")) {
                        report(run, each, suffix, ours, result, peer);
                    }
                }
            }
        } finally {
            peers.forEach(Worker::close);
        }
    }

    private static void start(String name, int threads, List<String> command, List<Worker> peers) {
        try {
            peers.add(new Worker(name, threads, command));
            System.out.println(name + " " + peers.getLast().await("ready"));
        } catch (IOException e) {
            System.out.println(name + " is left out (CHAGRES_BENCH_PYTHON names the Python): " + e.getMessage());
            if (!peers.isEmpty() && peers.getLast().name.equals(name)) {
                peers.removeLast().close();
            }
        }
    }

    private static void report(Run run, Case each, String suffix, Worker ours, Worker.Result first, Worker peer)
            throws InterruptedException {
        String request = each.request(run.quick());
        // A target of 3% needs the two to take turns.
        int turns = each.kind() == Case.Kind.PRODUCT && peer.name.equals(Peers.C) && !run.quick() ? 5 : 1;
        double[] mine = new double[turns];
        double[] theirs = new double[turns];
        try {
            for (int turn = 0; turn < turns; turn++) {
                mine[turn] = (turn == 0 ? first : ours.measure(request)).time();
                Worker.Result result = peer.measure(request);
                if (!(Math.abs(result.total() - first.total()) <= 1e-3 * (1 + Math.abs(first.total())))) {
                    throw new IOException("its result sums to " + result.total() + ", and ours to " + first.total());
                }
                theirs[turn] = result.time();
            }
            run.rows()
                    .accept(Row.ofTime(
                            each.name() + suffix,
                            peer.name,
                            "us",
                            median(mine),
                            median(theirs),
                            each.target(peer.name)));
        } catch (IOException e) {
            System.out.println("  " + peer.name + " is left out: " + e.getMessage());
        }
        if (each.kind() == Case.Kind.PRODUCT) {
            Thread.sleep(200); // Its BLAS threads spin for up to this long, and would slow the next library.
        }
    }

    /** A user's first program. */
    static final class FirstProduct {
        private FirstProduct() {}

        public static void main(String[] arguments) {
            try (Scope scope = Scope.open()) {
                Tensor x = Tensor.ones(DType.FLOAT32, 256, 256);
                System.out.println("done " + x.matmul(x).getDouble(0, 0));
            }
        }
    }
}
