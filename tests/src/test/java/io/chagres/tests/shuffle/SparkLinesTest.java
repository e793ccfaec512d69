package io.chagres.tests.shuffle;

import static io.chagres.tests.support.Clusters.count;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.chagres.examples.cluster.LocalCluster;
import io.chagres.examples.cluster.SparkLine;
import io.chagres.examples.cluster.Workspace;
import io.chagres.shuffle.ChagresPlugin;
import io.chagres.tests.support.Clusters;
import io.chagres.tests.support.HistoryServer;
import io.chagres.tests.support.Lines;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The one shuffle jar on each pair of a Spark line and a JDK, on two executors, against that line's stock shuffle. */
@Tag("slow")
class SparkLinesTest {
    @ParameterizedTest(name = "Spark {0}, JDK {1}")
    @CsvSource({"3.5, 17", "4.3, 25"})
    void aShortJobOnTheOldestAndTheNewest(String spark, int java) throws Exception {
        check(spark, java, "few", false);
    }

    /** SparkSuitesTest has the pairs that are in neither list. */
    @ParameterizedTest(name = "Spark {0}, JDK {1}")
    @Tag("matrix")
    @CsvSource({"4.2, 17", "4.3, 21"})
    void aShortJob(String spark, int java) throws Exception {
        check(spark, java, "few", false);
    }

    @ParameterizedTest(name = "Spark {0}, JDK {1}")
    @Tag("matrix")
    @CsvSource({
        "3.5_2.12, 17, false",
        "3.5_2.13, 17, true",
        "4.0, 17, false",
        "4.1, 21, true",
        "4.2, 25, false",
        "4.3, 17, false"
    })
    void everyDifferentialJob(String spark, int java, boolean hostLocalReads) throws Exception {
        check(spark, java, "all", hostLocalReads);
    }

    private static void check(String spark, int java, String jobs, boolean hostLocalReads) throws Exception {
        SparkLine line = Lines.find(spark, java);
        try (Workspace workspace = Workspace.open()) {
            Path logs = Files.createDirectory(workspace.folder().resolve("events"));
            LocalCluster cluster = Clusters.brief(workspace)
                    .on(line)
                    .conf(Map.of(
                            "spark.plugins",
                            ChagresPlugin.class.getName(),
                            "spark.shuffle.readHostLocalDisk",
                            Boolean.toString(hostLocalReads),
                            "spark.ui.enabled",
                            "true",
                            "spark.ui.port",
                            "0",
                            "spark.eventLog.enabled",
                            "true",
                            "spark.eventLog.dir",
                            logs.toString()));
            Path jar = Lines.compile(line, workspace.folder(), LineDriver.class);
            Map<String, String> report =
                    cluster.submit(Duration.ofMinutes(15), jar, LineDriver.class.getName(), List.of(jobs));

            assertThat(report.get("versions"))
                    .startsWith("Spark " + spark.substring(0, 3))
                    .endsWith("Scala " + line.scala() + ", JDK " + java);
            assertThat(digests(report, "ours ")).isNotEmpty().isEqualTo(digests(report, "stock "));
            assertChagresRanEveryShuffle(report.get("report"));
            assertThat(count(report, "radixSortedRecords")).isGreaterThanOrEqualTo(50_000);
            if (java < 25) {
                assertThat(count(report, "sparkFetcherBytes") == 0).isEqualTo(hostLocalReads);
            }
            assertThat(report).containsEntry("buffersInUse", "0");
            assertThat(Files.readString(workspace.folder().resolve("driver.log")))
                    .doesNotContain("goes on without");
            assertShowsTheShuffles(report.get("tab"));
            try (HistoryServer history = new HistoryServer(cluster, line, logs)) {
                assertShowsTheShuffles(LineDriver.get(history.tab(report.get("application"))));
            }
        }
    }

    private static Map<String, String> digests(Map<String, String> report, String side) {
        return report.keySet().stream()
                .filter(key -> key.startsWith(side))
                .collect(Collectors.toMap(key -> key.substring(side.length()), report::get));
    }

    static void assertChagresRanEveryShuffle(String json) throws IOException {
        JsonNode report = new ObjectMapper().readTree(json);
        assertThat(report.get("shuffles"))
                .isNotEmpty()
                .allMatch(shuffle -> shuffle.get("chagres").asBoolean(), "took Chagres's path");
        assertThat(report.at("/total/writtenBytes").asLong()).isPositive();
    }

    private static void assertShowsTheShuffles(String page) {
        assertThat(page)
                .contains("sort: radix", "of task time", "/jobs/")
                .containsPattern("&lt;b&gt;orders&lt;/b&gt;, query \\d+: Exchange hashpartitioning")
                .doesNotContain("<b>orders");
    }
}
