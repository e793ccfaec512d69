package io.chagres.tests.shuffle;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.chagres.examples.cluster.Workspace;
import io.chagres.shuffle.ChagresShuffleManager;
import io.chagres.testing.Child;
import io.chagres.testing.Project;
import io.chagres.tests.support.Clusters;
import io.chagres.tests.support.Lines;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** An installed PySpark's own {@code spark-submit} and jars, on two executors with Python workers. */
@Tag("long")
class PySparkTest {
    private static final Duration TIMEOUT = Duration.ofMinutes(8);

    @Test
    void rddsDataFramesAndAPandasUdfTakeOurPath() throws Exception {
        Clusters.requirePySpark();
        String python = System.getenv().getOrDefault("PYSPARK_PYTHON", "python3");
        Path home = Path.of(Child.run(TIMEOUT, List.of(python, "-c", "import pyspark; print(pyspark.__path__[0])"))
                .ok()
                .strip());
        try (Workspace workspace = Workspace.open()) {
            Path folder = workspace.folder();
            Path report = folder.resolve("report.json");
            // A worker makes its work folder in Spark's home, which is therefore a copy made of links.
            Path links = Files.createDirectory(folder.resolve("spark"));
            for (String part : List.of("bin", "jars", "python")) {
                Files.createSymbolicLink(links.resolve(part), home.resolve(part));
            }
            ProcessBuilder submit = new ProcessBuilder(
                            links.resolve("bin/spark-submit").toString(),
                            "--master",
                            "local-cluster[2,1,1024]",
                            "--jars",
                            Project.root()
                                    .resolve("shuffle-adapter/target/chagres-shuffle.jar")
                                    .toString(),
                            "--conf",
                            "spark.shuffle.manager=" + ChagresShuffleManager.class.getName(),
                            "--conf",
                            "spark.chagres.report=" + report,
                            "--conf",
                            "spark.ui.enabled=false",
                            "--conf",
                            "spark.local.dir=" + folder,
                            Project.root()
                                    .resolve("tests/src/python/shuffles.py")
                                    .toString())
                    .directory(folder.toFile());
            submit.environment()
                    .putAll(Map.of(
                            "JAVA_HOME",
                            Lines.find("4.1", 17).jdk().toString(),
                            "JAVA_TOOL_OPTIONS",
                            String.join(" ", Clusters.BRIEF_JVM),
                            "SPARK_HOME",
                            links.toString(),
                            "SPARK_SCALA_VERSION",
                            "2.13",
                            "SPARK_LOCAL_IP",
                            "127.0.0.1",
                            "SPARK_LOCAL_HOSTNAME",
                            "localhost"));

            assertThat(Child.run(TIMEOUT, submit).ok()).contains("all results are right");
            SparkLinesTest.assertChagresRanEveryShuffle(Files.readString(report));
            JsonNode shuffles = new ObjectMapper().readTree(report.toFile()).get("shuffles");
            assertThat(List.of("reduceByKey", "sortByKey", "join", "DataFrame", "pandas UDF", "applyInPandas"))
                    .allSatisfy(job -> assertThat(shuffles)
                            .anyMatch(shuffle -> shuffle.get("name").asText().startsWith(job)
                                    && shuffle.get("writtenBytes").asLong() > 0
                                    && shuffle.get("readers").asLong() > 0));
        }
    }
}
