package io.chagres.testing;

import java.nio.file.Files;
import java.nio.file.Path;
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
