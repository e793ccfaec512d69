package io.chagres.tests.shuffle;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.chagres.shuffle.ChagresShuffleManager;
import io.chagres.tests.support.Jobs;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.scheduler.ReplayListenerBus;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerApplicationEnd;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import scala.Tuple2;

/** The JSON and the event log, against Spark's own metrics of the same tasks. */
class ShuffleReportTest {
    private static final ObjectMapper JSON = new ObjectMapper();

    @TempDir
    private Path folder;

    private SparkConf conf(String report) {
        return Jobs.local()
                .set("spark.shuffle.manager", ChagresShuffleManager.class.getName())
                .set("spark.chagres.report", report)
                .set("spark.eventLog.enabled", "true")
                .set("spark.eventLog.compress", "false")
                .set("spark.eventLog.rolling.enabled", "false")
                .set("spark.eventLog.dir", folder.toString());
    }

    @Test
    void tellsEachShufflesPathAndFigures() throws IOException {
        String id;
        try (JavaSparkContext spark = new JavaSparkContext(conf(folder.toString()))) {
            id = spark.sc().applicationId();
            JavaPairRDD<Long, String> input =
                    Jobs.pairs(spark, 5000, (random, i) -> new Tuple2<>(random.nextLong(), "v" + i));
            spark.setCallSite("the \"first\"\none");
            input.mapValues(String::trim).sortByKey().count();
            spark.clearCallSite();
            input.mapToPair(record -> new Tuple2<>(BigInteger.valueOf(record._1()), record._2()))
                    .sortByKey()
                    .count();
            spark.setLocalProperty("spark.chagres.enabled", "False");
            input.partitionBy(new HashPartitioner(3)).count();
        }

        JsonNode report = JSON.readTree(folder.resolve(id + ".json").toFile());
        JsonNode direct = report.at("/shuffles/0");
        assertThat(direct.get("name").asText()).isEqualTo("the \"first\"\none");
        assertThat(direct.get("path").toString())
                .contains("\"write\":[\"direct\"]", "\"sort\":[\"radix\"]", "straight from files");
        assertThat(direct.get("radixSortedRecords").asLong()).isEqualTo(5000);
        assertThat(direct.get("fileBytes")).isEqualTo(direct.get("writtenBytes"));
        for (String share : List.of("writeShare", "fileReadShare", "sortShare")) {
            assertThat(direct.get(share).asDouble()).as(share).isStrictlyBetween(0.0, 1.0);
        }
        assertThat(direct.at("/path/compression/0").asText()).isEqualTo("lz4");
        assertThat(direct.get("bound").asText()).contains("of task time");
        assertThat(report.at("/shuffles/1/path").toString())
                .contains(
                        "a record of java.math.BigInteger and java.lang.String has no direct form",
                        "by Spark's sorter");
        assertThat(report.at("/shuffles/2/bound").asText())
                .isEqualTo("Spark's own code ran it, because spark.chagres.enabled is false.");

        List<JsonNode> events = new ArrayList<>();
        for (String line : Files.readAllLines(folder.resolve(id))) {
            if (line.startsWith("{\"Event\":\"ChagresShuffle\"")) {
                events.add(JSON.readTree(line));
            }
        }
        assertThat(events)
                .extracting(event -> event.get("writtenBytes"))
                .isEqualTo(report.get("shuffles").findValues("writtenBytes"));

        Replay replay = new Replay(folder.resolve(id));
        assertThat(replay.ended).as("a history server reads past our events").isTrue();
        assertThat(replay.written)
                .isEqualTo(replay.read)
                .isEqualTo(events.stream()
                        .mapToLong(event -> event.get("writtenBytes").asLong())
                        .sum());
    }

    @Test
    void namesASqlShuffleByItsQueryAndExchange() throws IOException {
        Path file = folder.resolve("new/report.json");
        try (SparkSession spark =
                SparkSession.builder().config(conf(file.toString())).getOrCreate()) {
            spark.sparkContext().setJobDescription("Shops");
            spark.sql("SELECT id % 7 AS shop, count(*) AS n FROM range(0, 999, 1, 2) GROUP BY 1 ORDER BY n")
                    .collectAsList();
        }
        assertThat(JSON.readTree(file.toFile()).findValuesAsText("name"))
                .satisfiesExactly(
                        first -> assertThat(first).matches("Shops, query \\d+: Exchange hashpartitioning.*"),
                        second -> assertThat(second).matches("Shops, query \\d+: Exchange rangepartitioning\\(n#.*"));
    }

    private static final class Replay extends SparkListener {
        private long written;
        private long read;
        private boolean ended;

        Replay(Path log) throws IOException {
            ReplayListenerBus bus = new ReplayListenerBus();
            bus.addListener(this);
            try (InputStream in = Files.newInputStream(log)) {
                bus.replay(in, log.toString(), false, ReplayListenerBus.SELECT_ALL_FILTER());
            }
        }

        @Override
        public void onTaskEnd(SparkListenerTaskEnd task) {
            written += task.taskMetrics().shuffleWriteMetrics().bytesWritten();
            read += task.taskMetrics().shuffleReadMetrics().totalBytesRead();
        }

        @Override
        public void onApplicationEnd(SparkListenerApplicationEnd end) {
            ended = true;
        }
    }
}
