package io.chagres.tests.shuffle;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.chagres.examples.cluster.SparkLine;
import io.chagres.examples.cluster.Workspace;
import io.chagres.testing.Child;
import io.chagres.testing.Project;
import io.chagres.tests.support.Clusters;
import io.chagres.tests.support.Lines;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Spark 3.5 on Hadoop's mini cluster, whose NodeManager runs Spark's shuffle service. */
@Tag("long")
class YarnTest {
    private static final Duration TIMEOUT = Duration.ofMinutes(8);

    /** Hadoop's daemons and the shuffle service bind every interface, so they get a namespace with only loopback. */
    private static final List<String> ON_LOOPBACK = List.of(
            "unshare",
            "-rnu",
            "sh",
            "-c",
            "PATH=$PATH:/usr/sbin:/sbin; ip link set lo up && hostname localhost && exec \"$@\"",
            "sh");

    @ParameterizedTest(name = "host-local reads: {0}")
    @ValueSource(booleans = {false, true})
    void blocksOutliveReleasedAndLostExecutors(boolean hostLocal) throws Exception {
        Project.require(Child.run(TIMEOUT, ON_LOOPBACK).exitCode() == 0, "YARN's test needs a network namespace");
        SparkLine line = Lines.find("3.5.9", 17, "yarn");
        try (Workspace workspace = Workspace.open()) {
            Path folder = workspace.folder();
            Path settings = Files.createDirectory(folder.resolve("hadoop"));
            List<String> yarn = new ArrayList<>(ON_LOOPBACK);
            yarn.addAll(line.java());
            yarn.addAll(Clusters.BRIEF_JVM);
            yarn.addAll(List.of("-Djava.io.tmpdir=" + folder, "-cp"));
            yarn.add("spark/conf:spark/jars/*:" + Lines.compileAll(line, folder, "tests/src/yarn/java"));
            yarn.add("io.chagres.tests.shuffle.MiniYarn");

            Map<String, String> report = Clusters.brief(workspace)
                    .on(line)
                    .conf(Map.of(
                            "spark.master", "yarn",
                            "spark.yarn.jars", "local:" + folder.resolve("spark/jars/*"),
                            "spark.yarn.stagingDir", folder.resolve("staging").toString(),
                            "spark.executor.extraClassPath", "chagres-shuffle.jar",
                            "spark.executor.memory", "512m",
                            "spark.shuffle.service.enabled", "true",
                            "spark.shuffle.readHostLocalDisk", Boolean.toString(hostLocal),
                            "spark.dynamicAllocation.enabled", "true",
                            "spark.dynamicAllocation.maxExecutors", "2",
                            "spark.dynamicAllocation.executorIdleTimeout", "3s"))
                    .conf(Map.of("spark.dynamicAllocation.shuffleTracking.enabled", "false"))
                    .launching(driver -> {
                        driver.command().addAll(0, yarn);
                        driver.environment().put("HADOOP_CONF_DIR", settings.toString());
                        driver.command()
                                .set(driver.command().lastIndexOf("-cp") + 1, "spark/conf:spark/jars/*:" + settings);
                    })
                    .submit(
                            TIMEOUT,
                            Lines.compile(line, folder, YarnDriver.class),
                            YarnDriver.class.getName(),
                            List.of(folder.resolve("killed").toString()));

            assertThat(report.get("application")).startsWith("application_");
            assertThat(List.of("first", "after the release", "after the loss"))
                    .allSatisfy(result -> assertThat(report).containsEntry(result, report.get("expected")));
            assertThat(report).as("no map ran again").containsEntry("maps", "4");
            assertThat(Clusters.count(report, "killed")).isPositive();
            SparkLinesTest.assertChagresRanEveryShuffle(report.get("report"));
            JsonNode total = new ObjectMapper().readTree(report.get("report")).get("total");
            assertThat(total.get(hostLocal ? "fileBytes" : "sparkFetcherBytes").asLong())
                    .isGreaterThan(total.get("writtenBytes").asLong() / 2);
        }
    }
}
