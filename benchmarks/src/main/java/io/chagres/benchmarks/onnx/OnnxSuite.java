package io.chagres.benchmarks.onnx;

import io.chagres.benchmarks.Median;
import io.chagres.benchmarks.Row;
import io.chagres.benchmarks.Suite;
import io.chagres.benchmarks.Worker;
import io.chagres.examples.cluster.LocalCluster;
import io.chagres.examples.cluster.Workspace;
import io.chagres.examples.search.Passages;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import org.apache.spark.launcher.JavaModuleOptions;
import org.jspecify.annotations.Nullable;

/**
 * ONNX models beside ONNX Runtime's own Java and Python APIs. Each side is a process of its own, the two take turns, and
 * their results must agree.
 */
public final class OnnxSuite implements Suite {
    /**
     * @param task what both sides are started with
     * @param seconds of one turn, which has at least one call
     */
    private record Case(
            String name, String task, int threads, double warmUp, double seconds, int turns, List<Peer> peers) {}

    /** A peer answers to its request in place of ours. */
    private record Peer(
            String name, String request, @Nullable Double target) {}

    private static final List<Case> CASES = List.of(
            new Case(
                    "one call of a tiny model",
                    "tiny",
                    1,
                    2,
                    0.2,
                    11,
                    List.of(new Peer("ORT's Java API", "plain", 1.5))),
            new Case(
                    "MiniLM 16 x 128, 1 thread", "batch", 1, 1, 0, 21, List.of(new Peer("onnxruntime", "plain", 0.98))),
            new Case(
                    "MiniLM 16 x 128, 2 threads",
                    "batch",
                    2,
                    1,
                    0,
                    21,
                    List.of(new Peer("onnxruntime", "plain", 0.98))),
            new Case(
                    "embedding in SQL",
                    "sql",
                    2,
                    0,
                    0,
                    5,
                    List.of(new Peer("pandas UDF", "plain", 1.5), new Peer("sorting UDF", "sorted", null))),
            new Case("tokenizing, WordPiece", "wordpiece", 1, 2, 0.2, 7, List.of(new Peer("tokenizers", "plain", 1.0))),
            new Case("tokenizing, BPE", "bpe", 1, 2, 0.2, 7, List.of(new Peer("tokenizers", "plain", 1.0))));

    @Override
    public void run(Run run) throws IOException, InterruptedException {
        try (Workspace workspace = Workspace.open()) {
            List<String> texts = new ArrayList<>(Passages.read(run.checkout().resolve("docs")).stream()
                    .map(Passages.Passage::text)
                    .distinct()
                    .toList());
            Collections.shuffle(texts, new Random(1));
            Files.write(
                    workspace.folder().resolve("texts"),
                    texts.subList(0, Math.min(texts.size(), run.quick() ? 40 : 600)));
            for (Case one : CASES) {
                if (run.wants(one.name)) {
                    race(run, one, workspace.folder());
                }
            }
        }
    }

    private static List<String> java(Path checkout, String task, List<String> arguments) {
        List<String> command = new ArrayList<>(
                List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()));
        command.addAll(List.of(JavaModuleOptions.defaultModuleOptionArray()));
        command.add("-cp");
        command.add(System.getProperty("java.class.path")
                + File.pathSeparator
                + checkout.resolve(LocalCluster.SPARK_ML_JAR));
        command.addAll(List.of(Side.class.getName(), task));
        command.addAll(arguments);
        return command;
    }

    private static void race(Run run, Case one, Path folder) throws IOException, InterruptedException {
        Path checkout = run.checkout().toAbsolutePath();
        boolean tiny = one.task.equals("tiny");
        Path model = checkout.resolve(tiny ? "onnx/src/test/resources/graphs/dense.onnx" : LocalCluster.MINILM);
        List<String> arguments = List.of(model.toString(), folder.toString(), Integer.toString(one.threads));
        List<String> python = new ArrayList<>(List.of(
                Objects.requireNonNullElse(System.getenv("CHAGRES_BENCH_PYTHON"), "python3"),
                checkout.resolve("benchmarks/src/peers/onnx/peer.py").toString(),
                one.task));
        python.addAll(arguments);
        if (one.task.equals("sql")) { // PySpark 4.1 does not run on Java 25.
            python.addAll(
                    0,
                    List.of(
                            "bash",
                            "-c",
                            ". \"$0\"/bin/lib/jdk.sh && find_jdk 17 && exec \"$@\"",
                            checkout.toString()));
        }
        String warmUp = run.quick() ? "0" : Double.toString(one.warmUp);
        try (Worker peer =
                new Worker("the peer", one.threads, tiny ? java(checkout, "tiny peer", arguments) : python)) {
            try {
                for (Peer other : one.peers) {
                    Worker.Result _ = peer.measure(warmUp + " " + other.request);
                }
            } catch (IOException e) {
                System.out.println(
                        one.name + " is left out; CHAGRES_BENCH_PYTHON must name a Python with onnxruntime 1.26,"
                                + " tokenizers, pyspark, pandas and pyarrow. " + e.getMessage());
                return;
            }
            try (Worker chagres = new Worker("Chagres", one.threads, java(checkout, one.task, arguments))) {
                Worker.Result _ = chagres.measure(warmUp);
                takeTurns(run, one, chagres, peer);
            }
        }
    }

    private static void takeTurns(Run run, Case one, Worker chagres, Worker peer)
            throws IOException, InterruptedException {
        int turns = run.quick() ? 1 : one.turns;
        double[] ours = new double[turns];
        double[][] theirs = new double[one.peers.size()][turns];
        for (int turn = 0; turn < turns; turn++) {
            Thread.sleep(one.threads > 1 ? 250 : 0); // The peer's threads spin for a while after its turn.
            Worker.Result mine = chagres.measure(Double.toString(one.seconds));
            ours[turn] = mine.time();
            for (int i = 0; i < theirs.length; i++) {
                Worker.Result other = peer.measure(one.seconds + " " + one.peers.get(i).request);
                theirs[i][turn] = other.time();
                if (!(Math.abs(mine.total() - other.total()) <= 1e-5 * Math.abs(other.total()))) {
                    throw new IOException(one.name + ": our results add up to " + mine.total() + ", and the peer's to "
                            + other.total());
                }
            }
        }
        double scale = one.task.equals("tiny") ? 1 : 1000;
        for (int i = 0; i < theirs.length; i++) {
            Peer other = one.peers.get(i);
            run.rows()
                    .accept(Row.ofTime(
                            one.name,
                            other.name,
                            scale == 1 ? "us" : "ms",
                            Median.of(ours) / scale,
                            Median.of(theirs[i]) / scale,
                            other.target));
        }
    }
}
