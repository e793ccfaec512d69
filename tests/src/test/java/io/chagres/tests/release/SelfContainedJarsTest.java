package io.chagres.tests.release;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.testing.Project;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;

/** The jars that users put on a class path that is not ours. */
class SelfContainedJarsTest {
    static final List<String> JARS = List.of(
            "shuffle-adapter/target/chagres-shuffle.jar",
            "spark-ml/target/chagres-spark-ml.jar",
            "onnx/target/chagres-onnx.jar",
            "tools/target/chagres.jar");

    /** The checksum of each entry that a class loader may be asked for. */
    private static Map<String, Long> contents(Path jar) throws IOException {
        try (ZipFile zip = new ZipFile(jar.toFile())) {
            return zip.stream()
                    .filter(entry ->
                            !entry.isDirectory() && !entry.getName().matches("META-INF/(MANIFEST.MF|LICENSE|NOTICE)"))
                    .collect(Collectors.toMap(ZipEntry::getName, ZipEntry::getCrc, (first, _) -> first));
        }
    }

    @Test
    void onlyTheOnnxJarHoldsOnnxRuntime() throws IOException {
        for (String jar : JARS) {
            assertThat(contents(Project.root().resolve(jar)).keySet().stream()
                            .anyMatch(name -> name.endsWith("libonnxruntime.so")))
                    .as(jar)
                    .isEqualTo(jar.startsWith("onnx/"));
        }
        assertThat(contents(Project.root().resolve("onnx/target/chagres-onnx.jar")))
                .containsKeys(
                        "META-INF/licenses/onnxruntime/MIT.txt", "META-INF/licenses/onnxruntime/ThirdPartyNotices.txt");
    }

    @Test
    void whatTheyShareIsIdenticalSoTheirOrderCannotMatterAndNoneOfItIsSparks() throws IOException {
        Map<String, Long> all = new HashMap<>();
        for (String jar : JARS) {
            Map<String, Long> contents = contents(Project.root().resolve(jar));
            assertThat(contents)
                    .containsKeys(
                            "io/chagres/memory/Budget.class",
                            "META-INF/maven/io.chagres/chagres-memory/pom.properties");
            contents.forEach((name, crc) ->
                    assertThat(all.computeIfAbsent(name, _ -> crc)).as(name).isEqualTo(crc));
        }
        assertThat(all)
                .containsKeys(
                        "io/chagres/shaded/jackson/JsonFactory.class",
                        "META-INF/licenses/jackson-core/FastDoubleParser-LICENSE");
        assertThat(all.keySet())
                .allMatch(name -> name.matches("io/chagres/.*|META-INF/(chagres|licenses|maven|services)/.*"));
        String sparks = Files.readString(Project.root().resolve("examples/target/spark.classpath"))
                .strip();
        assertThat(sparks).as("Spark keeps its own copy").contains("jackson-core-2");
        for (String jar : sparks.split(File.pathSeparator, -1)) {
            // The service loader reads a list of services from every jar that has one.
            assertThat(contents(Path.of(jar)).keySet().stream()
                            .filter(name -> all.containsKey(name) && !name.startsWith("META-INF/services/")))
                    .as(jar)
                    .isEmpty();
        }
    }
}
