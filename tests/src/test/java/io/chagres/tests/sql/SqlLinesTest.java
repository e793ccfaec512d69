package io.chagres.tests.sql;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.examples.cluster.LocalCluster;
import io.chagres.examples.cluster.SparkLine;
import io.chagres.examples.cluster.Workspace;
import io.chagres.testing.Project;
import io.chagres.tests.support.Clusters;
import io.chagres.tests.support.Lines;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The SQL operators from the shuffle's jar, on each Spark line. A driver fails at its first difference from Spark's. */
@Tag("slow")
class SqlLinesTest {
    private static final Map<String, String> LOCAL = Map.of("spark.master", "local[2]");

    /** The jar reaches the executor through {@code --jars} alone, which is enough for the operators on every line. */
    @Test
    void aShortJobOnAnExecutorOfTheOldestLine() throws Exception {
        Map<String, String> conf =
                Map.of("spark.master", "local-cluster[1,2,1024]", "spark.executor.extraClassPath", "nothing");
        assertThat(submit(Lines.find("3.5", 17), SqlLineDriver.class, conf, "few"))
                .containsEntry("compared", "1");
    }

    /** Spark 4.3 is the build's own, which the other tests of SQL run on. */
    @ParameterizedTest(name = "Spark {0}, JDK {1}")
    @Tag("matrix")
    @CsvSource({"3.5_2.12, 17", "3.5_2.13, 17", "4.0, 21", "4.1, 17", "4.2, 21"})
    void everyDifferentialCase(String spark, int java) throws Exception {
        assertThat(Integer.parseInt(submit(Lines.find(spark, java), SqlLineDriver.class, LOCAL, "all")
                        .get("compared")))
                .isGreaterThan(100);
    }

    @Test
    @Tag("matrix")
    void writesToIcebergAndDelta() throws Exception {
        Map<String, String> tables = submit(Lines.find("4.1", 17, "tables"), TableFormatsDriver.class, LOCAL);
        assertThat(tables).hasSize(4);
        assertThat(tables.values())
                .containsOnly(tables.get("delta false"))
                .noneMatch(digest -> digest.startsWith("0 rows"));
    }

    @Test
    @Tag("long")
    void tenTimesTheExecutorsMemoryTakesNoMoreDiskThanWithSparksOperators() throws Exception {
        try (Workspace workspace = Workspace.open()) {
            Map<String, String> report = new LocalCluster(workspace, Project.root())
                    .executorMib(480)
                    .submit(Duration.ofMinutes(40), Clusters.jar(), LargeSqlDriver.class.getName(), List.of());
            System.out.println(report);
            for (String job : List.of("sort", "aggregation")) {
                assertThat(report.get(job + " true")).isNotNull().isEqualTo(report.get(job + " false"));
                assertThat((double) Clusters.count(report, job + " disk true"))
                        .isLessThan(1.1 * (double) Clusters.count(report, job + " disk false"));
            }
        }
    }

    private static Map<String, String> submit(
            SparkLine line, Class<?> driver, Map<String, String> conf, String... arguments) throws Exception {
        try (Workspace workspace = Workspace.open()) {
            Path jar = Lines.compile(line, workspace.folder(), driver);
            return Clusters.brief(workspace)
                    .on(line)
                    .conf(conf)
                    .submit(Duration.ofMinutes(15), jar, driver.getName(), List.of(arguments));
        }
    }
}
