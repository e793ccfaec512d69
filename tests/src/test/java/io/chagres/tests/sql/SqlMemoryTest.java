package io.chagres.tests.sql;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Our operators in a few megabytes, where Spark's spill too. */
@Tag("slow")
class SqlMemoryTest {
    private static final String MANAGER = "io.chagres.shuffle.ChagresShuffleManager";

    @TempDir
    private Path folder;

    private SparkConf tiny() {
        return Differential.conf()
                .set("spark.chagres.report", folder.resolve("report.json").toString())
                .set("spark.testing.memory", "16000000")
                .set("spark.testing.reservedMemory", "0")
                .set("spark.buffer.pageSize", "256k");
    }

    @Test
    void offTheHeapAndEncryptedOnOurShuffle() throws IOException {
        spill(tiny().set("spark.shuffle.manager", MANAGER)
                .set("spark.memory.offHeap.enabled", "true")
                .set("spark.memory.offHeap.size", "10m")
                .set("spark.io.encryption.enabled", "true"));
    }

    @Test
    @Tag("matrix")
    void onTheHeapWithAnotherCodecOnSparksShuffle() throws IOException {
        spill(tiny().set("spark.io.compression.codec", "zstd"));
    }

    private void spill(SparkConf conf) throws IOException {
        try (SparkSession spark = SparkSession.builder()
                .config(conf.set("spark.unsafe.exceptionOnMemoryLeak", "true"))
                .getOrCreate()) {
            SortCases.spilling(new Differential(spark));
            AggregateCases.spilling(new Differential(spark));
        }
        assertThat(new ObjectMapper()
                        .readTree(folder.resolve("report.json").toFile())
                        .at("/sql/replaced/Sort")
                        .asInt())
                .isPositive();
    }

    /** A spill file has no name, so the task reads it during the merge, through the process's descriptors. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSpillHoldsPlainTextOnlyWithoutEncryption(boolean encrypted) throws IOException {
        SparkConf conf = Differential.conf()
                .set("spark.chagres.report", folder.resolve("report.json").toString())
                .set("spark.io.encryption.enabled", Boolean.toString(encrypted))
                .set("spark.shuffle.spill.compress", "false")
                .set("spark.shuffle.spill.maxSizeInBytesForSpillThreshold", "1k");
        try (SparkSession spark = SparkSession.builder().config(conf).getOrCreate()) {
            List<String> seen = spark.sql("select concat('a secret ', id) t from range(0, 3000, 1, 1) sort by t")
                    .toJavaRDD()
                    .mapPartitions(rows -> List.of(rows.hasNext() ? rows.next().getString(0) : "", openSpills())
                            .iterator())
                    .collect();
            assertThat(seen.get(0)).isEqualTo("a secret 0");
            assertThat(seen.get(1)).hasSizeGreaterThan(3000 * 32);
            assertThat(seen.get(1).contains("a secret")).isEqualTo(!encrypted);
        }
        JsonNode report =
                new ObjectMapper().readTree(folder.resolve("report.json").toFile());
        assertThat(report.at("/sql/replaced/Sort").asInt())
                .as("with no shuffle manager of ours")
                .isOne();
    }

    private static String openSpills() throws IOException {
        StringBuilder all = new StringBuilder();
        for (File descriptor : new File("/proc/self/fd").listFiles()) {
            if (descriptor.isFile()
                    && Files.readSymbolicLink(descriptor.toPath()).toString().contains("temp_local_")) {
                all.append(Files.readString(descriptor.toPath(), ISO_8859_1));
            }
        }
        return all.toString();
    }
}
