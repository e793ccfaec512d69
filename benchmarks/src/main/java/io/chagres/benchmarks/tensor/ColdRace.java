package io.chagres.benchmarks.tensor;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.chagres.benchmarks.Median;
import io.chagres.benchmarks.Row;
import io.chagres.benchmarks.Suite;
import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.io.Npy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;

/** Cases in which every turn is a fresh process: first calls, and whole programs from their launch to their exit. */
final class ColdRace {
    private static final Path FASHION_MNIST = Path.of("/usr/share/datasets/fashion-mnist");
    private static final String EXAMPLES = "io.chagres.examples.arrays.";

    /** What one side took, in milliseconds, and the number that it gave. */
    private record Turn(double time, double result) {}

    /** @param whole whether the time is that of the process, and not the one that it prints */
    private record Pair(
            String name, String peer, double target, boolean whole, List<String> ours, List<String> theirs) {}

    private final Suite.Run run;
    private final String python = Objects.requireNonNullElse(System.getenv("CHAGRES_BENCH_PYTHON"), "python3");

    ColdRace(Suite.Run run) {
        this.run = run;
    }

    void run() throws IOException, InterruptedException {
        Path folder = Files.createDirectories(run.checkout().resolve("benchmarks/target/tensor-peers"));
        String values = folder.resolve("cold.npy").toString();
        try (Scope scope = Scope.open()) {
            Npy.write(Path.of(values), Tensor.normal(DType.FLOAT32, new SplittableRandom(1), 4000, 1000));
        }
        for (int cores = 2; cores >= 1; cores--) {
            for (boolean vectors : new boolean[] {true, false}) {
                String flag = vectors ? "" : ", no Vector flag";
                race(side("first call of 12 operations" + flag, Peers.NUMPY, 0.125, vectors, "mix", values), cores);
            }
            race(side("first 100 training steps", Peers.PYTORCH, 0.5, true, "steps", values), cores);
        }
        race(side("10 million tiny tensors in no scope", Peers.NUMPY, 1, true, "tiny", values), 2);
        race(program("k-means", "KMeans", "kmeans"), 2);
        race(program("PCA", "Pca", "pca"), 2);
        race(program("nearest neighbours", "NearestNeighbours", "neighbours"), 2);
    }

    private Pair side(String name, String peer, double target, boolean vectors, String task, String values) {
        List<String> java = TensorSuite.java(ColdSide.class.getName(), task, values);
        if (!vectors) {
            java.remove(TensorSuite.VECTOR_FLAG);
        }
        String script =
                run.checkout().resolve("benchmarks/src/peers/tensor/cold.py").toString();
        return new Pair("cold: " + name, peer, target, false, java, List.of(python, script, task, values));
    }

    private Pair program(String name, String java, String script) {
        Path twin = run.checkout().resolve("examples/src/numpy/" + script + ".py");
        return new Pair(
                "whole program: " + name,
                Peers.NUMPY,
                1,
                true,
                TensorSuite.java(EXAMPLES + java, FASHION_MNIST.toString()),
                List.of(python, "-B", twin.toString(), FASHION_MNIST.toString()));
    }

    private void race(Pair pair, int cores) throws IOException, InterruptedException {
        String name = pair.name + ", " + cores + (cores == 1 ? " core" : " cores");
        if (!run.wants(name)) {
            return;
        }
        try { // Not counted: it brings the files into the page cache, and unpacks OpenBLAS.
            Turn _ = turn(pair.theirs, pair.whole, cores);
        } catch (IOException e) {
            System.out.println(name + " is left out. It needs CHAGRES_BENCH_PYTHON to name a Python with " + pair.peer
                    + (pair.whole ? ", and Debian's dataset-fashion-mnist. " : ". ") + e.getMessage());
            return;
        }
        Turn _ = turn(pair.ours, pair.whole, cores);
        double[] ours = new double[run.quick() ? 1 : pair.whole ? 3 : 5];
        double[] theirs = new double[ours.length];
        for (int i = 0; i < ours.length; i++) {
            Turn mine = turn(pair.ours, pair.whole, cores);
            Turn other = turn(pair.theirs, pair.whole, cores);
            if (!(Math.abs(mine.result - other.result) <= 2e-3 * Math.abs(other.result))) {
                throw new IOException(name + ": our result is " + mine.result + ", and the peer's " + other.result);
            }
            ours[i] = mine.time;
            theirs[i] = other.time;
        }
        run.rows().accept(Row.ofTime(name, pair.peer, "ms", Median.of(ours), Median.of(theirs), pair.target));
    }

    /** A side ends its output with its result, and puts its own time before that. */
    private static Turn turn(List<String> side, boolean whole, int cores) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of("taskset", "--cpu-list", "0-" + (cores - 1)));
        command.addAll(side);
        long start = System.nanoTime();
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
        if (process.waitFor() != 0) {
            throw new IOException(output.lines().reduce("", (_, line) -> line));
        }
        double elapsed = (double) (System.nanoTime() - start) / 1e6;
        List<String> words = List.of(output.split("\\s+", -1));
        return new Turn(
                whole ? elapsed : Double.parseDouble(words.get(words.size() - 2)), Double.parseDouble(words.getLast()));
    }
}
