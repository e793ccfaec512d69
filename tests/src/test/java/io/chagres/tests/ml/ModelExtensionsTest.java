package io.chagres.tests.ml;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.examples.cluster.LocalCluster;
import io.chagres.examples.cluster.SparkLine;
import io.chagres.testing.Child;
import io.chagres.testing.Project;
import io.chagres.tests.support.Clusters;
import io.chagres.tests.support.Lines;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A cluster's default settings name the extension, and a job that calls no model runs on an older Java. */
@Tag("matrix")
class ModelExtensionsTest {
    @ParameterizedTest
    @CsvSource({"3.5, 17", "4.1, 21"})
    void onAnOlderJavaTheExtensionWarnsOnceAndStepsAside(String spark, int java, @TempDir Path folder)
            throws Exception {
        SparkLine line = Lines.find(spark, java);
        Path program = Files.writeString(folder.resolve("Sessions.java"), """
                import org.apache.spark.sql.SparkSession;

                public class Sessions {
                    public static void main(String[] arguments) {
                        for (int i = 0; i < 2; i++) {
                            SparkSession spark = SparkSession.builder().master("local[1]").getOrCreate();
                            System.out.println("answer " + i + ": " + spark.sql("SELECT * FROM VALUES 42").first());
                            spark.stop();
                        }
                    }
                }""");
        String classPath = Stream.concat(
                        line.jars().stream(), Stream.of(Project.root().resolve(LocalCluster.SPARK_ML_JAR)))
                .map(Path::toString)
                .collect(Collectors.joining(File.pathSeparator));
        List<String> command = new ArrayList<>(line.java());
        command.addAll(Clusters.BRIEF_JVM);
        command.addAll(List.of(
                "-Dspark.ui.enabled=false",
                "-Dspark.sql.extensions=io.chagres.ml.ChagresExtensions",
                "-Dspark.chagres.function.net=model",
                "-Djava.io.tmpdir=" + folder,
                "-cp",
                classPath,
                program.toString()));
        ProcessBuilder child = new ProcessBuilder(command).directory(folder.toFile());
        child.environment().put("SPARK_LOCAL_IP", "127.0.0.1");
        assertThat(Child.run(Duration.ofMinutes(4), child).ok())
                .contains("answer 0: [42]", "answer 1: [42]")
                .containsOnlyOnce("Chagres adds no SQL functions, because it needs Java 25, and this is Java " + java);
    }
}
