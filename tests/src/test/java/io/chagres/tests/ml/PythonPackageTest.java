package io.chagres.tests.ml;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.testing.Child;
import io.chagres.testing.Project;
import io.chagres.tests.support.Clusters;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Builds the wheel, installs it outside the checkout, and runs its tests in a real Python that drives the newest Spark. */
@Tag("slow")
class PythonPackageTest {
    private static final Duration TIMEOUT = Duration.ofMinutes(8);

    /** The build writes beside its sources, so it gets a copy. */
    private static final String SCRIPT = """
            set -eu
            python=$0 root=$1
            mkdir -p source/src/main
            cp "$root/spark-ml/pyproject.toml" source
            cp -r "$root/spark-ml/src/main/python" source/src/main
            "$python" -m pip wheel --quiet --no-index --no-build-isolation --wheel-dir wheel ./source
            "$python" -m pip install --quiet --no-index --target installed wheel/chagres-*-py3-none-any.whl
            rm -r source
            PYSPARK_PYTHON=$python PYTHONPATH=$PWD/installed exec "$root/bin/spark" --with mllib submit --master 'local[2]' \\
              --jars "$root/spark-ml/target/chagres-spark-ml.jar,$root/onnx/target/chagres-onnx.jar" \\
              --conf spark.ui.enabled=false --conf spark.log.level=WARN \\
              --driver-java-options "$2" "$root/spark-ml/src/test/python/test_package.py" \\
              "$root/docs/spark-ml.md" "$root/spark-ml/src/test/resources/formats"
            """;

    @Test
    void theWheelPassesItsTestsAndRunsTheManualsPrograms(@TempDir Path folder) {
        Clusters.requirePySpark();
        String python = System.getenv().getOrDefault("PYSPARK_PYTHON", "python3");
        ProcessBuilder run = new ProcessBuilder(
                        "bash", "-c", SCRIPT, python, Project.root().toString(), String.join(" ", Clusters.BRIEF_JVM))
                .directory(folder.toFile());
        run.environment().put("SPARK_LOCAL_IP", "127.0.0.1");
        assertThat(Child.run(TIMEOUT, run).ok())
                .containsPattern("Ran \\d\\d tests")
                .contains("\nOK");
    }
}
