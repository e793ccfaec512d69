package io.chagres.tensor.process;

import io.chagres.testing.Child;
import io.chagres.testing.Project;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Fresh JVMs, since a process chooses its BLAS once and a mistake there kills it. */
final class Jvm {
    static final Duration TIMEOUT = Duration.ofMinutes(3);

    private Jvm() {}

    /** A JVM that none of the caller's own settings reach. */
    static ProcessBuilder of(Class<?> main, List<String> flags, String... arguments) {
        List<String> all = new ArrayList<>(List.of(
                "-XX:TieredStopAtLevel=1",
                "-Djava.util.logging.config.file=" + warningsOnly(),
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-XX:-CreateCoredumpOnCrash"));
        all.addAll(flags);
        ProcessBuilder builder = new ProcessBuilder(new ArrayList<>(Child.java(all, main, arguments)));
        builder.environment().keySet().removeIf(name -> name.matches("CHAGRES_.*|XDG_CACHE_HOME|.*_NUM_THREADS"));
        return builder;
    }

    /** Leaves out the hint about the Vector API. */
    private static Path warningsOnly() {
        return Project.root().resolve("tensor-core/src/test/resources/warnings-only.properties");
    }

    static Child.Result run(ProcessBuilder builder) {
        return Child.run(TIMEOUT, builder);
    }

    static Stream<String> classPath() {
        return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1));
    }

    /** The system's OpenBLAS, for a test that cannot do without it. */
    static Path requireSystemOpenBlas() {
        List<Path> found = Stream.of(
                        "/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64", "/usr/lib")
                .map(folder -> Path.of(folder, "libopenblas.so.0"))
                .filter(Files::exists)
                .toList();
        Project.require(!found.isEmpty(), "a system OpenBLAS (Debian: libopenblas0)");
        return found.getFirst();
    }
}
