package io.chagres.tests.shuffle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.examples.cluster.Driver;
import io.chagres.examples.cluster.LocalCluster;
import io.chagres.examples.cluster.Workspace;
import io.chagres.testing.Child;
import io.chagres.testing.Project;
import io.chagres.tests.support.Clusters;
import io.chagres.tests.support.Jobs;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.launcher.JavaModuleOptions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import scala.Tuple2;

/** The one shuffle jar in other surroundings: an old Java, a full disk, no device. */
@Tag("slow")
class SurroundingsTest {
    private static final Duration TIMEOUT = Duration.ofMinutes(6);

    @Test
    @Tag("matrix")
    void onJava17ItWorksWithNoWarningButRefusesANamedTransport() throws IOException {
        Path java = java17();
        Project.require(java != null, "this test needs a JDK 17 in /usr/lib/jvm");
        try (Workspace workspace = Workspace.open()) {
            Path program = Files.writeString(workspace.folder().resolve("Count.java"), """
                    import org.apache.spark.sql.SparkSession;

                    public class Count {
                        public static void main(String[] arguments) {
                            var spark = SparkSession.builder().master("local[*]").getOrCreate();
                            System.out.println("groups: " + spark.sql("SELECT DISTINCT id % 7 FROM range(99)").count());
                            var manager = (io.chagres.shuffle.ChagresShuffleManager) org.apache.spark.SparkEnv.get().shuffleManager();
                            System.out.println("ours: " + (manager.counters().get("writtenBytes") > 0));
                            spark.stop();
                        }
                    }""");
            List<String> command = new ArrayList<>(List.of(java.toString(), "-cp", "spark/conf:spark/jars/*:spark/*"));
            command.addAll(List.of(JavaModuleOptions.defaultModuleOptionArray()));
            command.addAll(List.of("-Dspark.ui.enabled=false", "-Djava.io.tmpdir=" + workspace.folder()));
            command.addAll(
                    List.of("-Dspark.shuffle.manager=io.chagres.shuffle.ChagresShuffleManager", program.toString()));
            LocalCluster cluster = new LocalCluster(workspace, Project.root());
            assertThat(Child.run(TIMEOUT, cluster.inSparkHome(command)).ok())
                    .contains("groups: 7", "ours: true")
                    .doesNotContain("Chagres");

            command.add(1, "-Dspark.chagres.transport=tcp");
            Child.Result named = Child.run(TIMEOUT, cluster.inSparkHome(command));
            assertThat(named.exitCode()).isNotZero();
            assertThat(named.output())
                    .contains(
                            "cannot honour spark.chagres.transport=tcp, because Chagres's own transport needs JDK 25");
        }
    }

    private static Path java17() throws IOException {
        File[] homes = new File("/usr/lib/jvm").listFiles();
        for (File home : homes == null ? new File[0] : homes) {
            Path release = home.toPath().resolve("release");
            if (new File(home, "bin/javac").exists()
                    && Files.exists(release)
                    && Files.readString(release).contains("JAVA_VERSION=\"17")) {
                return home.toPath().resolve("bin/java");
            }
        }
        return null;
    }

    @Test
    void aDeviceThatIsNotThereIsAClearFailure() {
        Map<String, String> conf = Map.of("spark.chagres.transport", "verbs", "spark.chagres.device", "absent0");
        assertThatThrownBy(() -> Clusters.submit(ClusterShuffleTest.JobsDriver.class, conf))
                .hasMessageStartingWith("Chagres cannot honour spark.chagres.transport=verbs: ");
    }

    @Test
    void aFullDiskFailsTheJobAndLeavesRoomForTheNext() throws Exception {
        Project.require(
                Child.run(TIMEOUT, List.of("unshare", "-m", "true")).exitCode() == 0, "a small disk needs root");
        try (Workspace workspace = Workspace.open()) {
            String disk =
                    Files.createDirectory(workspace.folder().resolve("disk")).toString();
            String script = "mount -t tmpfs -o size=16m tmpfs \"$0\" && exec \"$@\"";
            Map<String, String> report = Clusters.brief(workspace)
                    .conf(Map.of("spark.local.dir", disk, "spark.master", "local[1]"))
                    .launching(
                            command -> command.command().addAll(0, List.of("unshare", "-m", "sh", "-c", script, disk)))
                    .submit(TIMEOUT, Clusters.jar(), FullDiskDriver.class.getName(), List.of(disk));
            assertThat(report.get("failure")).contains("No space left on device");
            assertThat(report).containsEntry("shuffle files left", "0").containsEntry("rows of the next job", "100");
        }
    }

    public static final class FullDiskDriver {
        private FullDiskDriver() {}

        private static JavaPairRDD<Integer, byte[]> shuffle(JavaSparkContext spark, int records) {
            return Jobs.pairs(spark, records, (random, i) -> new Tuple2<>(i, Jobs.bytes(random, 10_000)))
                    .partitionBy(new HashPartitioner(2));
        }

        public static void main(String[] arguments) throws IOException {
            Driver.run(() -> {
                try (JavaSparkContext spark =
                        new JavaSparkContext(Driver.withChagres().setAppName("full"))) {
                    String failure;
                    try {
                        failure = "none, and " + shuffle(spark, 8000).count() + " rows";
                    } catch (Exception e) {
                        failure = e.getMessage();
                    }
                    long rows = shuffle(spark, 100).count();
                    try (Stream<Path> files = Files.walk(Path.of(arguments[0]))) {
                        long left = files.filter(
                                        file -> file.getFileName().toString().startsWith("shuffle_0_"))
                                .count();
                        return Map.of(
                                "failure",
                                failure,
                                "shuffle files left",
                                Long.toString(left),
                                "rows of the next job",
                                Long.toString(rows));
                    }
                }
            });
        }
    }
}
