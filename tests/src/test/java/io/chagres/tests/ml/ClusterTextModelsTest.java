package io.chagres.tests.ml;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.examples.cluster.Driver;
import io.chagres.examples.cluster.LocalCluster;
import io.chagres.examples.cluster.Workspace;
import io.chagres.memory.MemorySnapshot;
import io.chagres.ml.ModelFunctions;
import io.chagres.testing.Project;
import io.chagres.tests.support.Clusters;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A text model in executors of their own, which get the self-contained jars from {@code --jars}. */
@Tag("long")
class ClusterTextModelsTest {
    private static Map<String, String> submit(String master, String... jars) throws IOException, InterruptedException {
        try (Workspace workspace = Workspace.open()) {
            return new LocalCluster(workspace, Project.root())
                    .executorMib(768)
                    .jvmFlags(Clusters.BRIEF_JVM)
                    .jars(Stream.of(jars).map(Project.root()::resolve).toList())
                    .conf(Map.of("spark.master", master, "spark.task.cpus", "3"))
                    .submit(
                            Duration.ofMinutes(4),
                            Clusters.jar(),
                            Job.class.getName(),
                            List.of(Project.root()
                                    .resolve("onnx/src/test/resources/text/classifier")
                                    .toString()));
        }
    }

    @Test
    void eachExecutorLoadsOneModelWithTheTasksThreadsAndFreesItWhenItIsDropped() throws Exception {
        assertThat(submit("local-cluster[2,6,768]", LocalCluster.SPARK_ML_JAR, LocalCluster.ONNX_JAR))
                .containsEntry("rows", "4000")
                .containsEntry("in use", "[1 models, 2 workers]")
                .containsEntry("dropped", "[0 models, 0 workers]");
    }

    @Test
    void withoutTheOnnxJarRegisteringSaysSo() {
        assertThatThrownBy(() -> submit("local[3]", LocalCluster.SPARK_ML_JAR))
                .hasMessageContaining("a text model needs chagres-onnx.jar");
    }

    public static final class Job {
        private static final String TASK = "Executor task";

        private Job() {}

        public static void main(String[] arguments) throws IOException {
            Driver.run(() -> {
                SparkConf conf = new SparkConf().setAppName("text");
                try (JavaSparkContext context =
                        conf.get("spark.master").equals("local[3]") ? new JavaSparkContext(conf) : Driver.start(conf)) {
                    SparkSession spark = SparkSession.builder().getOrCreate();
                    ModelFunctions.register(spark, "mood", arguments[0]);
                    long rows = spark.sql("SELECT count(mood(string(id))) FROM range(0, 4000, 1, 16)")
                            .first()
                            .getLong(0);
                    String inUse = onExecutors(context);
                    spark.sql("DROP TEMPORARY FUNCTION mood");
                    String dropped = onExecutors(context);
                    for (int i = 0; i < 20 && dropped.contains("1 models"); i++) {
                        Thread.sleep(250);
                        dropped = onExecutors(context);
                    }
                    return Map.of("rows", "" + rows, "in use", inUse, "dropped", dropped);
                }
            });
        }

        private static String onExecutors(JavaSparkContext context) {
            return context.parallelize(List.of(0, 1, 2, 3), 4).map(_ -> describe()).collect().stream()
                    .distinct()
                    .toList()
                    .toString();
        }

        private static String describe() throws IOException {
            long models = MemorySnapshot.take().budgets().stream()
                    .filter(usage -> usage.path().contains("onnx mood"))
                    .count();
            return models + " models, " + workers() + " workers";
        }

        /** A native thread has the name of the task's thread that started it, and Java does not know it. */
        private static long workers() throws IOException {
            long count = -Thread.getAllStackTraces().keySet().stream()
                    .filter(thread -> thread.getName().startsWith(TASK))
                    .count();
            try (Stream<Path> threads = Files.list(Path.of("/proc/self/task"))) {
                for (Path thread : threads.toList()) {
                    try {
                        count += Files.readString(thread.resolve("comm")).startsWith(TASK) ? 1 : 0;
                    } catch (IOException _) {
                        // It has ended meanwhile.
                    }
                }
            }
            return count;
        }
    }
}
