package io.chagres.benchmarks.tensor;

import io.chagres.benchmarks.Row;
import io.chagres.benchmarks.Suite;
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
        if (run.wants(FIRST)) {
            double[] seconds = new double[run.quick() ? 2 : 5]; // The first may have to unpack the library.
            for (int i = 0; i < seconds.length; i++) {
                long start = System.nanoTime();
                try (Worker fresh = new Worker("Chagres", 1, java(FirstProduct.class))) {
                    fresh.await("done");
                    seconds[i] = (double) (System.nanoTime() - start) / 1e9;
                }
            }
            Arrays.sort(seconds);
            run.rows().accept(Row.ofTime(FIRST, "the limit", "s", seconds[(seconds.length - 1) / 2], 1, 1.0));
        }
    }

    private static List<String> java(Class<?> main) {
        return List.of(
                Peers.JAVA,
                "--enable-native-access=ALL-UNNAMED",
                "--add-modules=jdk.incubator.vector",
                "-Djmh.ignoreLock=true",
                "-cp",
                System.getProperty("java.class.path"),
                main.getName());
    }

    private static void compare(Run run, List<Case> cases, int threads, String suffix)
            throws IOException, InterruptedException {
        Map<String, List<String>> commands = new Peers(run.checkout()).commands();
        List<Worker> peers = new ArrayList<>();
        try (Worker ours = new Worker("Chagres", threads, java(TensorBenchmark.class))) {
            for (Map.Entry<String, List<String>> command : commands.entrySet()) {
                try {
                    peers.add(new Worker(command.getKey(), threads, command.getValue()));
                    System.out.println(command.getKey() + " " + peers.getLast().await("ready"));
                } catch (IOException e) {
                    System.out.println(command.getKey() + " is left out (CHAGRES_BENCH_PYTHON names the Python): "
                            + e.getMessage());
                    peers.stream()
                            .filter(peer -> peer.name.equals(command.getKey()))
                            .forEach(Worker::close);
                    peers.removeIf(peer -> peer.name.equals(command.getKey()));
                }
            }
            ours.await("ready");
            for (Case each : cases) {
                double time = ours.measure(each.request(run.quick()));
                System.out.printf("%s%s (%s): %.2f us%n", each.name(), suffix, each.program(), time);
                for (Worker peer : peers) {
                    if (!peer.name.equals(Peers.C) || each.program().endsWith("matmul")) {
                        report(run, each, suffix, time, peer);
                    }
                }
            }
        } finally {
            peers.forEach(Worker::close);
        }
    }

    private static void report(Run run, Case each, String suffix, double ours, Worker peer) {
        try {
            double theirs = peer.measure(each.request(run.quick()));
            run.rows().accept(Row.ofTime(each.name() + suffix, peer.name, "us", ours, theirs, each.target(peer.name)));
        } catch (IOException e) {
            System.out.println("  " + peer.name + " is left out: " + e.getMessage());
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
