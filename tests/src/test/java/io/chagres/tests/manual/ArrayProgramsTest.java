package io.chagres.tests.manual;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.chagres.examples.arrays.KMeans;
import io.chagres.examples.arrays.NearestNeighbours;
import io.chagres.examples.arrays.Pca;
import io.chagres.examples.train.Pictures;
import io.chagres.testing.Child;
import io.chagres.testing.Project;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The example programs give on Fashion-MNIST what their twins for NumPy give. */
@Tag("slow")
class ArrayProgramsTest {
    private static final Duration TIMEOUT = Duration.ofMinutes(5);

    private static double result(List<String> command) {
        String output = Child.run(TIMEOUT, command).ok().strip();
        return Double.parseDouble(output.substring(output.lastIndexOf(' ') + 1));
    }

    private static void compare(Class<?> program, String twin, double expected) {
        Project.require(Files.isDirectory(Pictures.DEBIAN), "this test needs Debian's dataset-fashion-mnist");
        String data = Pictures.DEBIAN.toString();
        double ours = result(Child.java(List.of(), program, data));
        assertThat(ours).isCloseTo(expected, within(1e-3 * expected));
        String python = Project.pythonWith("numpy");
        String script =
                Project.root().resolve("examples/src/numpy/" + twin + ".py").toString();
        assertThat(ours).isCloseTo(result(List.of(python, "-B", script, data)), within(1e-3 * expected));
    }

    @Test
    void kMeans() {
        compare(KMeans.class, "kmeans", 32.5225);
    }

    @Test
    void pca() {
        compare(Pca.class, "pca", 0.86269);
    }

    @Test
    void nearestNeighbours() {
        compare(NearestNeighbours.class, "neighbours", 0.8554);
    }
}
