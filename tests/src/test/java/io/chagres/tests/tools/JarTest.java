package io.chagres.tests.tools;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.testing.Child;
import io.chagres.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.junit.jupiter.api.BeforeAll;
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
