package io.chagres.testing;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Assumptions;

/** The checkout under test, and the policy for tools that a machine may lack. */
public final class Project {
    private Project() {}

    /** The top folder of the checkout. */
    public static Path root() {
        for (Path folder = Path.of(System.getProperty("chagres.test.root", "")).toAbsolutePath();
                folder != null;
                folder = folder.getParent()) {
            if (Files.isDirectory(folder.resolve("native-build"))) {
                return folder;
            }
        }
        throw new IllegalStateException("the tests must run inside a Chagres checkout");
    }

    /** The Python that {@code PYSPARK_PYTHON} names, which {@linkplain #require must} be able to import that module. */
    public static String pythonWith(String module) {
        String python = System.getenv().getOrDefault("PYSPARK_PYTHON", "python3");
        List<String> probe = List.of("sh", "-c", "\"$0\" -c \"import $1\" && echo found", python, module);
        require(
                Child.run(Duration.ofMinutes(1), probe).output().lines().anyMatch("found"::equals),
                "this test needs PYSPARK_PYTHON to name a Python that has " + module);
        return python;
    }

    /** Skips the test visibly when something it needs is absent, or fails it under {@code bin/check --all}. */
    public static void require(boolean present, String whatIsMissing) {
        if (present) {
            return;
        }
        if (Boolean.getBoolean("chagres.test.strict")) {
            Assertions.fail(whatIsMissing);
        }
        System.out.println("SKIPPED: " + whatIsMissing);
        Assumptions.abort(whatIsMissing);
    }
}
