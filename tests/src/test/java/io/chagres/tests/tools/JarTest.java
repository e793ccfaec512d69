package io.chagres.tests.tools;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.chagres.examples.cluster.Driver;
import io.chagres.examples.terasort.Gensort;
import io.chagres.examples.terasort.TeraSort;
import io.chagres.testing.Child;
import io.chagres.testing.Project;
import io.chagres.tests.support.Clusters;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.apache.spark.api.java.JavaSparkContext;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The self-contained jar of the tools. */
class JarTest {
    private static final Path JAR = Project.root().resolve("tools/target/chagres.jar");

    @BeforeAll
    static void theJarIsBuilt() {
        Project.require(Files.exists(JAR), "the tools' jar is not built; run mvn package on the module tools");
    }

    @Test
    void holdsOnlyOurPackagesWithTheNativesAndTheirLicences() throws IOException {
        try (JarFile jar = new JarFile(JAR.toFile())) {
            List<String> names = jar.stream().map(JarEntry::getName).toList();
            assertThat(names)
                    .contains("io/chagres/tensor/Tensor.class", "io/chagres/tools/shaded/picocli/CommandLine.class")
                    .contains(
                            "META-INF/chagres/openblas/linux-x86_64/index", "META-INF/licenses/openblas/OpenBLAS.txt");
            assertThat(names)
                    .filteredOn(name -> name.endsWith(".class"))
                    .allMatch(name -> name.startsWith("io/chagres/"));
        }
    }

    /** The recording options are those of docs/profiling.md. */
    @Test
    @Tag("slow")
    void drawsTheExecutorsOfASparkJob(@TempDir Path folder) throws Exception {
        String record = "-XX:FlightRecorderOptions:stackdepth=256 -XX:StartFlightRecording:settings=profile,"
                + "jdk.CPUTimeSample#enabled=true,filename=" + folder + "/{{APP_ID}}-{{EXECUTOR_ID}}.jfr";
        Clusters.submit(SortDriver.class, Map.of("spark.executor.extraJavaOptions", record));
        Path page = folder.resolve("job.html");
        List<String> command = new ArrayList<>(List.of(Child.JAVA, "-jar", JAR.toString(), "flamegraph", "--json"));
        command.addAll(List.of(folder.toString(), "-o", page.toString(), "--only", "io.chagres.shuffle"));
        JsonNode result = new ObjectMapper()
                .readTree(Child.run(Duration.ofMinutes(3), command).ok());
        assertThat(result.get("recordings")).hasSize(2);
        assertThat(result.get("cpu").asLong()).isPositive();
        assertThat(result.get("heapAllocation").asLong()).isPositive();
        assertThat(page).content().contains("<canvas", "<h1>CPU time</h1>", "<h1>Heap allocation</h1>");
    }

    public static final class SortDriver {
        private SortDriver() {}

        public static void main(String[] arguments) throws IOException {
            Driver.run(() -> {
                try (JavaSparkContext spark = Driver.start(TeraSort.configure(Driver.withChagres()))) {
                    TeraSort.summarize(TeraSort.sort(Gensort.generate(spark, 500_000, 4)));
                    return Map.of();
                }
            });
        }
    }

    @Test
    void aCopyRunsWithNoFlags(@TempDir Path folder) throws IOException {
        Path copy = Files.copy(JAR, folder.resolve("chagres.jar"));

        Child.Result result = Child.run(Duration.ofMinutes(3), List.of(Child.JAVA, "-jar", copy.toString(), "doctor"));
        assertThat(result.output())
                .containsPattern("OK +jvm flags")
                .containsPattern("OK +vector api")
                .containsPattern("OK +loopback tcp")
                .doesNotContain("restricted method");
        assertThat(result.exitCode() == 0).isEqualTo(result.output().contains("RDMA works"));
    }
}
