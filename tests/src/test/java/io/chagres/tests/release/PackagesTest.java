package io.chagres.tests.release;

import static io.chagres.testing.Child.JAVA;
import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.examples.cluster.Driver;
import io.chagres.examples.cluster.LocalCluster;
import io.chagres.examples.cluster.SparkLine;
import io.chagres.examples.cluster.Workspace;
import io.chagres.memory.MemorySnapshot;
import io.chagres.memory.MemorySnapshotMXBean;
import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.testing.Child;
import io.chagres.testing.Project;
import io.chagres.tests.support.Clusters;
import io.chagres.tests.support.Jobs;
import io.chagres.tools.Chagres;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import javax.management.JMException;
import javax.management.ObjectName;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import scala.Tuple2;

/** A release, built from a copy of the sources into a repository that has no Chagres, and used outside the checkout. */
@Tag("slow")
class PackagesTest {
    private static final Duration TIMEOUT = Duration.ofMinutes(10);
    private static final String VERSION = System.getProperty("chagres.test.version");

    private static final List<String> MODULES = List.of(
            "native-build",
            "ffi-bindings",
            "memory",
            "tensor-core",
            "onnx",
            "verbs",
            "transport",
            "collectives",
            "shuffle-adapter",
            "spark-sql",
            "spark-ml",
            "tools");

    @TempDir
    private static Path folder;

    private static Path copy;
    private static Path repository;

    @BeforeAll
    static void install() throws IOException {
        copy = Files.createDirectory(folder.resolve("a copy"));
        run(Project.root(), "sh", "-c", "tar -c --exclude=target --exclude=.git . | tar -x -C \"$0\"", copy.toString());
        // Third parties' artifacts are linked in, so that nothing is downloaded twice.
        repository = folder.resolve("repository");
        Path usual = Path.of(System.getProperty("chagres.test.repository"));
        linkAllBut("io", usual, repository);
        linkAllBut("chagres", usual.resolve("io"), repository.resolve("io"));
        maven(
                copy,
                "-Prelease",
                "-Dmaven.test.skip=true",
                "-T2",
                "-am",
                "-pl",
                "bom," + String.join(",", MODULES),
                "install");
    }

    private static void linkAllBut(String name, Path from, Path to) throws IOException {
        Files.createDirectories(to);
        try (Stream<Path> entries = Files.list(from)) {
            for (Path entry : entries.filter(path -> !path.endsWith(name)).toList()) {
                Files.createSymbolicLink(to.resolve(entry.getFileName()), entry);
            }
        }
    }

    private static void maven(Path project, String... arguments) {
        ProcessBuilder maven = new ProcessBuilder("mvn", "-B", "-ntp", "-Dmaven.repo.local=" + repository);
        maven.command().addAll(List.of(arguments));
        maven.environment().put("JAVA_HOME", System.getProperty("java.home"));
        maven.environment().remove("MAVEN_PROJECTBASEDIR");
        maven.environment().merge("MAVEN_OPTS", "-XX:TieredStopAtLevel=1", (theirs, ours) -> ours + " " + theirs);
        Child.run(TIMEOUT, maven.directory(project.toFile())).ok();
    }

    private static String run(Path directory, String... command) {
        return Child.run(TIMEOUT, new ProcessBuilder(command).directory(directory.toFile()))
                .ok();
    }

    private static Path installed(String module, String suffix) {
        return repository.resolve(
                "io/chagres/chagres-%1$s/%2$s/chagres-%1$s-%2$s%3$s".formatted(module, VERSION, suffix));
    }

    private static List<String> entries(Path jar) throws IOException {
        try (ZipFile zip = new ZipFile(jar.toFile())) {
            return zip.stream().map(ZipEntry::getName).toList();
        }
    }

    @Test
    void eachModuleHasItsLicenceSourcesAndJavadocAndIsInTheBom() throws IOException {
        for (String module : MODULES) {
            assertThat(entries(installed(module, ".jar"))).contains("META-INF/LICENSE");
            assertThat(entries(installed(module, "-sources.jar"))).anyMatch(name -> name.endsWith(".java"));
            assertThat(entries(installed(module, "-javadoc.jar")))
                    .contains("index.html")
                    .noneMatch(name -> name.contains("/internal/"));
            assertThat(installed("bom", ".pom")).content().contains("chagres-" + module + "<");
        }
        assertThat(entries(installed("onnx-natives", ".jar"))).contains("META-INF/LICENSE");
        assertThat(entries(installed("shuffle-adapter", "-javadoc.jar")))
                .contains("io/chagres/shuffle/ChagresPlugin.html");
    }

    @Test
    void anotherBuildInAnotherFolderGivesTheSameBytes() throws IOException {
        Stream<String> thin =
                MODULES.stream().map(module -> module + "/target/chagres-" + module + "-" + VERSION + ".jar");
        for (String jar :
                Stream.concat(thin, SelfContainedJarsTest.JARS.stream()).toList()) {
            assertThat(Files.mismatch(copy.resolve(jar), Project.root().resolve(jar)))
                    .as(jar)
                    .isEqualTo(-1);
        }
    }

    @Test
    void anotherArchiveInAnotherFolderHasTheSameBytes() throws IOException {
        Path again = Files.createDirectory(folder.resolve("again"));
        Files.copy(Project.root().resolve("tools/target/chagres.jar"), again.resolve("chagres.jar"));
        run(
                Project.root(),
                "bash",
                "native-build/archive/make",
                System.getProperty("java.home"),
                again.toString(),
                VERSION,
                System.getProperty("chagres.test.timestamp"));
        String name = "chagres-%s-linux-%s.tar.gz"
                .formatted(VERSION, run(again, "uname", "-m").strip());
        assertThat(Files.mismatch(again.resolve(name), copy.resolve("tools/target/" + name)))
                .isEqualTo(-1);
    }

    @Test
    void aUsersProjectRunsOnTheClassPathAndOnTheModulePath() {
        Path project = folder.resolve("a user's project");
        run(folder, "cp", "-r", copy.resolve("tests/consumer").toString(), project.toString());
        maven(project, "compile");
        String vector = "--add-modules=jdk.incubator.vector";
        String deny = "--illegal-native-access=deny";
        String plain = run(
                project,
                JAVA,
                deny,
                vector,
                "--enable-native-access=ALL-UNNAMED",
                "-cp",
                "target/classes:target/dependency/*",
                "example.Consumer");
        String modular = run(
                project,
                JAVA,
                deny,
                vector,
                "--enable-native-access=io.chagres.ffi",
                "-p",
                "target/classes:target/dependency",
                "-m",
                "example.consumer/example.Consumer");
        assertThat(plain).contains("in unnamed module");
        assertThat(modular).contains("in module io.chagres.tensor");
        assertThat(List.of(plain, modular))
                .allSatisfy(output -> assertThat(output.replace("WARNING: Using incubator", ""))
                        .contains("sums 1024.0 1024.0", "live 0", "bundled with Chagres")
                        .contains(
                                "event io.chagres.Allocation",
                                "event io.chagres.Transfer",
                                "event io.chagres.Collective")
                        .doesNotContain("WARNING", "INFO"));
    }

    @Test
    void theArchiveRunsWithNoJavaOnThePath() throws IOException {
        Path host = Files.createDirectories(folder.resolve("a host/bin"));
        run(
                host,
                "sh",
                "-c",
                "tar -xzf \"$0\"/tools/target/chagres-*.tar.gz -C .. && ln -s ../chagres-*/bin/chagres"
                        + " \"$(command -v dirname)\" \"$(command -v readlink)\" .",
                copy.toString());
        ProcessBuilder tool = new ProcessBuilder();
        tool.environment().clear();
        tool.environment().put("PATH", host.toString());
        String chagres = host.resolve("chagres").toString();
        assertThat(Child.run(TIMEOUT, tool.command(chagres, "--version")).ok()).contains("chagres " + VERSION);
        assertThat(Child.run(TIMEOUT, tool.command(chagres, "doctor")).output())
                .containsPattern("OK +vector api")
                .containsPattern("OK +blas")
                .containsPattern("OK +loopback tcp");
        MemorySnapshot.take();
        assertThat(Child.run(
                                TIMEOUT,
                                tool.command(
                                        chagres,
                                        "memory",
                                        "" + ProcessHandle.current().pid()))
                        .ok())
                .containsPattern("pinned +mapped +budget");
    }

    /** SelfContainedJarsTest shows why one order stands for all. */
    @Test
    void aSubmittedJobUsesAllTheJarsOnOneRootBudget() throws IOException, InterruptedException {
        List<Path> jars = SelfContainedJarsTest.JARS.stream().map(copy::resolve).toList();
        try (Workspace workspace = Workspace.open()) {
            Map<String, String> report = new LocalCluster(workspace, copy)
                    .on(SparkLine.ofBuild(Project.root()))
                    .executorMib(512)
                    .jvmFlags(Clusters.BRIEF_JVM)
                    .jars(jars.subList(1, jars.size()))
                    .conf(Map.of(
                            "spark.executor.memoryOverhead",
                            "1g",
                            "spark.executor.extraClassPath",
                            jars.getLast().toString()))
                    .submit(TIMEOUT, Clusters.jar(), Job.class.getName(), List.of());
            assertThat(report).containsEntry("same", "true");
            assertThat(List.of(report.get("0"), report.get("1")))
                    .allSatisfy(executor -> assertThat(executor)
                            .contains(
                                    "beans 1", "chagres " + VERSION, "product 512.0", "root/spark.chagres.nativeMemory")
                            .contains(
                                    "root/shuffle pages",
                                    "2 MiB  scope",
                                    "Spark's container (executor memory and overhead) allows 1.5 GiB"));
        }
    }

    public static final class Job {
        private Job() {}

        public static void main(String[] arguments) throws IOException {
            Driver.run(() -> {
                try (JavaSparkContext spark = Driver.start(Driver.withChagres().setAppName("three jars"))) {
                    JavaPairRDD<Integer, Integer> input = Jobs.pairs(spark, 1000, (_, i) -> new Tuple2<>(i, i));
                    boolean same = Jobs.anyOrder(input.partitionBy(new HashPartitioner(4)))
                            .equals(Jobs.anyOrder(input));
                    Map<String, String> report = Driver.onEachExecutor(spark, Job::describe);
                    report.put("same", Boolean.toString(same));
                    return report;
                }
            });
        }

        private static String describe() throws JMException {
            StringWriter version = new StringWriter();
            Chagres.run(new PrintWriter(version, true), new PrintWriter(version, true), "--version");
            try (Scope scope = Scope.open()) {
                Tensor eye = Tensor.eye(DType.FLOAT32, 512, 512);
                Tensor product = eye.matmul(eye);
                return MemorySnapshot.take() + "\n" + version + "product "
                        + product.sum().item() + "\nbeans "
                        + ManagementFactory.getPlatformMBeanServer()
                                .queryNames(new ObjectName(MemorySnapshotMXBean.NAME + ",*"), null)
                                .size();
            }
        }
    }
}
