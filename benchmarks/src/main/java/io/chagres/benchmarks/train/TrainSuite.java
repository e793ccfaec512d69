package io.chagres.benchmarks.train;

import io.chagres.benchmarks.Median;
import io.chagres.benchmarks.Row;
import io.chagres.benchmarks.Suite;
import io.chagres.benchmarks.Worker;
import io.chagres.examples.cluster.LocalCluster;
import io.chagres.examples.cluster.Workspace;
import io.chagres.examples.train.Pictures;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** A training step beside PyTorch, and training and prediction on two executors beside MLlib. */
public final class TrainSuite implements Suite {
    private record OnSpark(String key, String name, String peer, String unit, double target) {}

    /** @param network as {@link Step} and its peer know it */
    private record OneStep(String name, String network, String optimizer, double target) {}

    private static final List<OneStep> STEPS = List.of(
            new OneStep("784-256-10 sgd", "dense", "sgd", 1.3),
            new OneStep("784-256-10 adamW", "dense", "adamW", 1.3),
            new OneStep("cnn", "cnn", "adamW", 0.8),
            new OneStep("transformer", "transformer", "adamW", 1),
            new OneStep("transformer without dropout", "transformer-plain", "adamW", 1),
            new OneStep("lstm", "lstm", "adamW", 1));

    private static final List<OnSpark> ON_SPARK = List.of(
            new OnSpark("accuracy", "87% on Fashion-MNIST", "MLlib, at least", "s", 5),
            new OnSpark("scaling", "epoch on two executors", "one executor", "us/row", 1.7),
            new OnSpark("text", "95% on hashed text", "MLlib", "s", 5),
            new OnSpark("round", "round of 10M floats", "treeAggregate", "ms", 20),
            new OnSpark("transform", "transform 784-256-10", "MLlib", "us/row", 2));

    @Override
    public void run(Run run) throws IOException, InterruptedException {
        for (OneStep one : STEPS) {
            for (int threads = 1; threads <= 2; threads++) {
                String name = "step " + one.name + " " + threads + (threads == 1 ? " thread" : " threads");
                if (run.wants(name)) {
                    step(run, name, one, threads);
                }
            }
        }
        List<OnSpark> cases = new ArrayList<>(ON_SPARK);
        cases.removeIf(one -> !run.wants(one.name));
        if (!Files.isDirectory(Pictures.DEBIAN) && cases.remove(ON_SPARK.getFirst())) {
            System.out.println("The race to 87% is left out; it needs Debian's dataset-fashion-mnist.");
        }
        if (!cases.isEmpty()) {
            onSpark(run, cases);
        }
    }

    private static void step(Run run, String name, OneStep one, int threads) throws IOException, InterruptedException {
        String python = Objects.requireNonNullElse(System.getenv("CHAGRES_BENCH_PYTHON"), "python3");
        List<String> peer = List.of(
                python,
                run.checkout().resolve("benchmarks/src/peers/train/step.py").toString(),
                one.network,
                one.optimizer);
        List<String> java = List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "--add-modules=jdk.incubator.vector",
                "-cp",
                System.getProperty("java.class.path"),
                Step.class.getName(),
                one.network,
                one.optimizer);
        try (Worker torch = new Worker("PyTorch", threads, peer);
                Worker chagres = new Worker("Chagres", threads, java)) {
            try {
                Worker.Result _ = torch.measure("1");
            } catch (IOException e) {
                System.out.println(
                        name + " is left out; CHAGRES_BENCH_PYTHON must name a Python with torch. " + e.getMessage());
                return;
            }
            Worker.Result _ = chagres.measure(run.quick() ? "0.5" : "8");
            List<Double> ours = new ArrayList<>();
            List<Double> theirs = new ArrayList<>();
            for (int turn = 0; turn < (run.quick() ? 1 : 7); turn++) {
                ours.add(turn(chagres));
                theirs.add(turn(torch));
            }
            run.rows().accept(Row.ofTime(name, torch.name, "us", Median.of(ours), Median.of(theirs), one.target));
        }
    }

    private static double turn(Worker worker) throws IOException, InterruptedException {
        Thread.sleep(250); // The other side's threads spin for a while after its turn.
        return worker.measure("0.3").time();
    }

    private static void onSpark(Run run, List<OnSpark> cases) throws IOException, InterruptedException {
        List<String> arguments = new ArrayList<>(List.of(Boolean.toString(run.quick())));
        cases.forEach(one -> arguments.add(one.key));
        Map<String, String> report;
        try (Workspace workspace = Workspace.open()) {
            Path checkout = run.checkout().toAbsolutePath();
            report = new LocalCluster(workspace, checkout)
                    .executorMib(3072)
                    .conf(Map.of("spark.shuffle.readHostLocalDisk", "true"))
                    .jars(List.of(
                            checkout.resolve(LocalCluster.SPARK_ML_JAR),
                            checkout.resolve("examples/target/chagres-examples.jar")))
                    .submit(
                            Duration.ofMinutes(60),
                            checkout.resolve("benchmarks/target/chagres-benchmarks.jar"),
                            "io.chagres.benchmarks.train.TrainDriver",
                            arguments);
        }
        for (OnSpark one : cases) {
            String[] times = Objects.requireNonNull(report.get(one.key)).split(" ", -1);
            run.rows()
                    .accept(Row.ofTime(
                            one.name,
                            one.peer,
                            one.unit,
                            Double.parseDouble(times[0]),
                            Double.parseDouble(times[1]),
                            one.target));
        }
    }
}
