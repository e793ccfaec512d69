package io.chagres.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.testing.Child;
import io.chagres.testing.Project;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the races in {@code src/stress/java} under jcstress. They are compiled here, with its annotation processor. */
@Tag("long")
final class StressTest {
    @Test
    void noInterleavingLosesAByteAWakeUpOrALoan(@TempDir Path folder) throws IOException {
        String classPath = System.getProperty("java.class.path");
        List<String> compile = new ArrayList<>(List.of("-proc:full", "-d", folder.toString(), "-cp", classPath));
        try (Stream<Path> files = Files.walk(Project.root().resolve("transport/src/stress/java"))) {
            files.filter(Files::isRegularFile).forEach(file -> compile.add(file.toString()));
        }
        assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, compile.toArray(String[]::new)))
                .isZero();

        List<String> run = new ArrayList<>(List.of(Child.JAVA, "-cp", folder + File.pathSeparator + classPath));
        run.addAll(List.of("org.openjdk.jcstress.Main", "-v", "-sc", "false", "-f", "1", "-fsm", "1", "-iters", "2"));
        run.addAll(List.of("-time", System.getProperty("chagres.stress.millis", "500"), "-af", "NONE"));
        run.addAll(List.of("-jvmArgs", "-XX:+UseSerialGC", "-jvmArgsPrepend", "--enable-native-access=ALL-UNNAMED"));
        String output = Child.run(Duration.ofMinutes(20), new ProcessBuilder(run).directory(folder.toFile()))
                .ok();
        assertThat(output)
                .contains("Failed tests: No matches", "Error tests: No matches")
                .contains("All remaining tests: 6 matching test results");
    }
}
