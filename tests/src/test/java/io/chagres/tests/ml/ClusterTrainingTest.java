package io.chagres.tests.ml;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.examples.cluster.Driver;
import io.chagres.examples.cluster.LocalCluster;
import io.chagres.examples.cluster.Workspace;
import io.chagres.memory.Budget;
import io.chagres.ml.Epoch;
import io.chagres.ml.NetworkEstimator;
import io.chagres.ml.NetworkModel;
import io.chagres.shuffle.ChagresShuffleManager;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.nn.Forward;
import io.chagres.tensor.nn.Layer;
import io.chagres.tensor.nn.Layers;
import io.chagres.tensor.nn.Loss;
import io.chagres.tensor.nn.Model;
import io.chagres.testing.Lab;
import io.chagres.testing.Project;
import io.chagres.tests.support.Clusters;
import io.chagres.tests.support.Lines;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Training and SQL functions on executor JVMs, which get Chagres only through {@code --jars}. */
class ClusterTrainingTest {
    private static final Duration TIMEOUT = Duration.ofMinutes(6);
    private static final Map<String, String> SMALL = Map.of("spark.sql.shuffle.partitions", "2");

    @TempDir
    Path folder;

    /** A user's own layer. */
    public record Residual(Layer inner) implements Layer {
        @Override
        public Tensor forward(Forward pass, Tensor input) {
            return input.add(inner.forward(pass, input).tanh());
        }
    }

    private static LocalCluster cluster(Workspace workspace) {
        return Clusters.brief(workspace).conf(SMALL).jars(List.of(Project.root().resolve(LocalCluster.SPARK_ML_JAR)));
    }

    private static NetworkEstimator estimator() {
        Layer tied = new Residual(Layers.dense(16, 16));
        return new NetworkEstimator()
                .setNetwork(
                        Layers.sequential(Layers.dense(2, 16), tied, Layers.dropout(0.1), tied, Layers.dense(16, 1)))
                .setLoss("squared")
                .setLearningRate(0.01)
                .setEpochs(4)
                .setBatchSize(100)
                .setRanks(2);
    }

    private static Dataset<Row> data() {
        return SparkSession.builder()
                .getOrCreate()
                .sql(
                        "SELECT array(sin(id), cos(3 * id)) AS features, sin(id) - cos(3 * id) AS label FROM range(0, 1000, 1, 2)");
    }

    private static String weights(NetworkModel trained) {
        try (Model model = trained.toModel()) {
            return model.weights().values().stream()
                    .map(weight -> Arrays.toString(weight.toFloatArray()))
                    .toList()
                    .toString();
        }
    }

    @Test
    @Tag("slow")
    void aKilledExecutorChangesNoWeightAndAFreshJvmPredictsThroughSql() throws Exception {
        Map<String, String> trained;
        try (Workspace workspace = Workspace.open()) {
            trained = cluster(workspace)
                    .submit(TIMEOUT, Clusters.jar(), KilledDriver.class.getName(), List.of(folder.toString()));
        }
        assertThat(folder.resolve("killed")).exists();
        assertThat(trained.get("resumed")).isEqualTo(trained.get("undisturbed"));
        assertThat(trained)
                .containsEntry("epochs", "[1, 2, 3, 4]")
                .containsEntry("broadcast", "[3.0, 3.0]")
                .containsEntry("live", "[0, 0]");
        assertThat(folder.resolve("checkpoints")).isEmptyDirectory();

        try (Workspace workspace = Workspace.open()) {
            assertThat(predict(cluster(workspace)).get("predicted")).isEqualTo(trained.get("predicted"));
        }
    }

    private Map<String, String> predict(LocalCluster cluster) throws Exception {
        return cluster.conf(Map.of(
                        "spark.master", "local[1]",
                        "spark.sql.extensions", "io.chagres.ml.ChagresExtensions",
                        "spark.chagres.function.net", folder.resolve("model").toString()))
                .submit(TIMEOUT, Clusters.jar(), SqlDriver.class.getName(), List.of());
    }

    public static final class KilledDriver {
        private static final AtomicInteger STEPS = new AtomicInteger();

        private KilledDriver() {}

        /** Ends rank 1's JVM in the third epoch, once. */
        private static Loss deadly(File marker) {
            return (prediction, target) -> {
                try {
                    if (TaskContext.getPartitionId() == 1 && STEPS.incrementAndGet() == 25 && marker.createNewFile()) {
                        Runtime.getRuntime().halt(9);
                    }
                } catch (IOException e) {
                    throw new IllegalStateException(e);
                }
                return Loss.squared().of(prediction, target);
            };
        }

        public static void main(String[] arguments) throws IOException {
            Driver.run(() -> {
                try (JavaSparkContext spark = Driver.start(Driver.withChagres().setAppName("killed"))) {
                    Map<String, String> report = new HashMap<>();
                    report.put("undisturbed", weights(estimator().fit(data())));
                    report.put(
                            "live",
                            Driver.onEachExecutor(spark, KilledDriver::trainingBytes)
                                    .values()
                                    .toString());
                    List<Epoch> epochs = new CopyOnWriteArrayList<>();
                    NetworkModel resumed = estimator()
                            .setLoss(deadly(new File(arguments[0], "killed")))
                            .setCheckpointPath(arguments[0] + "/checkpoints")
                            .setCheckpointInterval(3)
                            .setListener(epochs::add)
                            .fit(data());
                    report.put("resumed", weights(resumed));
                    report.put(
                            "epochs",
                            epochs.stream().map(Epoch::number).toList().toString());
                    resumed.save(arguments[0] + "/model");
                    report.put(
                            "predicted",
                            Double.toString(resumed.transform(data().where("features[0] = 0"))
                                    .first()
                                    .<Double>getAs("prediction")));
                    Broadcast<Tensor> shared = spark.broadcast(Tensor.of(new double[] {1, 2}));
                    report.put(
                            "broadcast",
                            Driver.onEachExecutor(
                                            spark, () -> shared.value().sum().item())
                                    .values()
                                    .toString());
                    return report;
                }
            });
        }

        /** The shuffle keeps a few buffers of its own. */
        @SuppressWarnings("deprecation") // The replacement of shuffleManager() is not in Spark 4.2.
        private static long trainingBytes() {
            var shuffle = (ChagresShuffleManager) SparkEnv.get().shuffleManager();
            return Budget.root().live() - shuffle.counters().get("nativeBytes");
        }
    }

    public static final class SqlDriver {
        private SqlDriver() {}

        public static void main(String[] arguments) throws IOException {
            Driver.run(() -> {
                try (SparkSession spark =
                        SparkSession.builder().config(Driver.withChagres()).getOrCreate()) {
                    double predicted = spark.newSession()
                            .sql("SELECT net(array(id, 1))[0] FROM range(1)")
                            .first()
                            .getDouble(0);
                    return Map.of("predicted", Double.toString(predicted), "spark", spark.version());
                }
            });
        }
    }

    @Test
    @Tag("matrix")
    void onSpark42UnderDynamicAllocationOneRankTrainsAndTwoAreRefused() throws Exception {
        var oldest = Lines.find("4.2", 25, "mllib");
        try (Workspace workspace = Workspace.open()) {
            Map<String, String> report = cluster(workspace)
                    .on(oldest)
                    .conf(Map.of(
                            "spark.dynamicAllocation.enabled", "true", "spark.dynamicAllocation.maxExecutors", "1"))
                    .submit(TIMEOUT, Clusters.jar(), DynamicDriver.class.getName(), List.of(folder.toString()));
            assertThat(report.get("two"))
                    .contains("cannot train on 2 ranks", "spark.dynamicAllocation.enabled", "setRanks(1)");
        }
        try (Workspace workspace = Workspace.open()) {
            Map<String, String> report = predict(cluster(workspace).on(oldest));
            assertThat(report.get("spark")).startsWith("4.2.");
            assertThat(Double.parseDouble(report.get("predicted"))).isBetween(-1.2, -0.8);
        }
    }

    public static final class DynamicDriver {
        private DynamicDriver() {}

        public static void main(String[] arguments) throws IOException {
            Driver.run(() -> {
                try (SparkSession spark = SparkSession.builder().getOrCreate()) {
                    estimator().setRanks(0).fit(data()).save(arguments[0] + "/model");
                    try {
                        return Map.of("two", "trained " + estimator().fit(data()));
                    } catch (IllegalArgumentException e) {
                        return Map.of("two", e.getMessage());
                    }
                }
            });
        }
    }

    @Test
    @Tag("long")
    void pySparkRegistersAndCallsAFunction() throws Exception {
        Clusters.requirePySpark();
        try (Model model = Model.of(Layers.dense(2, 1, false), Map.of("weight", Tensor.of(new float[] {2, 3}, 1, 2)));
                Workspace workspace = Workspace.open()) {
            model.save(folder.resolve("model"));
            Path program = Files.writeString(workspace.folder().resolve("job.py"), """
                    import sys
                    from pyspark.sql import SparkSession
                    spark = SparkSession.builder.getOrCreate()
                    spark._jvm.io.chagres.ml.ModelFunctions.register(spark._jsparkSession, "net", sys.argv[1])
                    total = spark.range(3).selectExpr("sum(net(array(id, 1))[0])")._jdf.head().getDouble(0)
                    with open(spark._jvm.System.getProperty("chagres.demo.report"), "w") as report:
                        print(f"total={total}", file=report)
                    """);
            assertThat(cluster(workspace)
                            .submit(
                                    TIMEOUT,
                                    program,
                                    "unused",
                                    List.of(folder.resolve("model").toString())))
                    .containsEntry("total", "15.0");
        }
    }

    @Test
    @Tag("long")
    void gradientsCrossQueuePairsInTheLab() {
        ProcessBuilder guest = new ProcessBuilder(
                Lab.java(List.of(), InTheLab.class, Clusters.jar().toString()));
        guest.environment().put("LAB_MEM", "3G");
        guest.environment()
                .put("LAB_RO", Project.root().resolve(LocalCluster.SPARK_ML_JAR).toString());
        String output = Lab.run(Duration.ofMinutes(15), guest).ok();
        System.out.print(output);
        assertThat(output).contains("learned=true");
        // Each of the two ranks sends its gradient in each of 40 steps, and nothing else here uses the device.
        assertThat(Long.parseLong(output.replaceAll("(?s).*\\brdma_sends=(\\d+).*", "$1")))
                .isGreaterThanOrEqualTo(80);
    }

    /** Runs in a new guest, whose counters start at zero. The ranks are two tasks of one JVM, to save emulated time. */
    static final class InTheLab {
        private InTheLab() {}

        static void main(String[] arguments) throws IOException, InterruptedException {
            try (Workspace workspace = Workspace.open()) {
                Map<String, String> report = cluster(workspace)
                        .jvmFlags(Lab.JVM_FLAGS)
                        .conf(Map.of(
                                "spark.master", "local[2]",
                                "spark.chagres.transport", "verbs",
                                "spark.network.timeout", "600s",
                                "spark.executor.heartbeatInterval", "120s"))
                        .submit(Duration.ofMinutes(14), Path.of(arguments[0]), LabDriver.class.getName(), List.of());
                System.out.println(report + "\n" + Lab.counters());
            }
        }
    }

    public static final class LabDriver {
        private LabDriver() {}

        public static void main(String[] arguments) throws IOException {
            Driver.run(() -> {
                try (JavaSparkContext spark = new JavaSparkContext(new SparkConf().setAppName("lab"))) {
                    List<Epoch> epochs = new CopyOnWriteArrayList<>();
                    estimator().setListener(epochs::add).fit(data());
                    return Map.of(
                            "learned",
                            Boolean.toString(
                                    epochs.getLast().loss() < epochs.getFirst().loss() / 2));
                }
            });
        }
    }
}
