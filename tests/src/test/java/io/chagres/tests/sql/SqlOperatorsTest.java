package io.chagres.tests.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.shuffle.internal.entry.ActiveShuffle;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Our operators against Spark's, on Spark's shuffle and with ample memory. A failure's query names its seed. */
@Tag("slow")
class SqlOperatorsTest {
    private static Differential sql;

    @BeforeAll
    static void start(@TempDir Path warehouse) {
        sql = new Differential(SparkSession.builder()
                .config(Differential.conf().set("spark.sql.warehouse.dir", warehouse.toString()))
                .getOrCreate());
    }

    @AfterAll
    static void stop() {
        sql.spark.stop();
    }

    @Test
    void sorts() {
        SortCases.random(sql, 1, 8);
        SortCases.everyType(sql, 2);
        SortCases.joinsAndComputedKeys(sql, 3);
        SortCases.edges(sql);
    }

    @Test
    void aggregations() {
        AggregateCases.random(sql, 4, 12);
        AggregateCases.edges(sql);
    }

    @Test
    void aPartialAggregationStopsAndResumes() {
        AggregateCases.manyGroups(sql);
    }

    @Test
    void decimals() {
        DecimalCases.random(sql, 5, 2);
        DecimalCases.overflows(sql);
    }

    @Test
    void like() {
        FeatureCases.like(sql, 6);
    }

    @Test
    void sparksRulesTreatOurOperatorsAsTheirOwn() {
        FeatureCases.plansShow(sql);
        FeatureCases.reuse(sql);
        FeatureCases.cachedTables(sql);
        FeatureCases.skewJoin(sql);
        FeatureCases.writes(sql);
    }

    @ParameterizedTest
    @Tag("matrix")
    @ValueSource(longs = {10, 20, 30})
    void moreSeeds(long seed) {
        SortCases.random(sql, seed, 20);
        SortCases.everyType(sql, seed + 1);
        AggregateCases.random(sql, seed + 2, 30);
        DecimalCases.random(sql, seed + 3, 6);
    }

    @Test
    void whatWeCannotDoExactlyStaysSparksAndIsReported() {
        sql.sameOrder(
                "select t from (select collate(chr(65 + id * 31 % 58), 'UTF8_LCASE') t, id from range(0, 99, 1, 2)) order by t, id");
        sql.sameRows("select id % 3, stddev(id) from range(0, 99, 1, 2) group by 1");
        assertThat(String.join("\n", ActiveShuffle.get().report().operators().text()))
                .contains("Sort left to Spark, because its key t has the type string collate UTF8_LCASE")
                .contains("Exchange left to Spark, because its key t has")
                .contains("HashAggregate left to Spark, because it has the function stddev");
    }

    @Test
    void aWrongSwitchIsNamedAndCanBeMended() {
        sql.spark.sql("set " + Differential.SWITCH + " = flase");
        assertThatThrownBy(() ->
                        sql.spark.range(9).orderBy("id").groupBy("id").count().collect())
                .hasMessageContaining("spark.chagres.sql.enabled is 'flase', but must be true or false");
        sql.spark.sql("set " + Differential.SWITCH + " = TRUE");
        Dataset<Row> sorted = sql.spark.sql("select id from range(0, 9, 1, 1) sort by hash(id)");
        assertThat(sorted.queryExecution().executedPlan().toString()).contains(Differential.SORT);
    }

    @Test
    void aStageWhoseOutputIsLostRunsAgain() throws IOException {
        sql.spark.conf().set(Differential.SWITCH, true);
        Dataset<Row> query = sql.spark.sql(
                "select id % 50000 k, sum(id * 1.5) total from range(0, 200000, 1, 2) group by 1 order by total desc");
        var rows = query.queryExecution().toRdd().toJavaRDD().map(Object::hashCode);
        List<Integer> first = rows.collect();
        List<Path> outputs;
        try (Stream<Path> files = Files.walk(
                SparkEnv.get().blockManager().diskBlockManager().localDirs()[0].toPath())) {
            outputs = files.filter(file -> file.getFileName().toString().startsWith("shuffle_"))
                    .toList();
        }
        assertThat(outputs).isNotEmpty().allSatisfy(Files::deleteIfExists);
        assertThat(rows.collect()).hasSize(50_000).isEqualTo(first);
        assertThat(query.queryExecution().executedPlan().toString())
                .contains(Differential.RANGES, Differential.AGGREGATE);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "select hash(id) k from range(0, 9000000000, 1, 1) sort by k",
                "select distinct xxhash64(id) from range(0, 9000000000, 1, 1)"
            })
    @Timeout(120)
    void aCancelledQueryGivesItsMemoryBack(String endless) throws InterruptedException {
        sql.spark.conf().set(Differential.SWITCH, true);
        Dataset<Row> query = sql.spark.sql(endless);
        CompletableFuture<Long> running = CompletableFuture.supplyAsync(
                () -> query.queryExecution().toRdd().count());
        while (SparkEnv.get().memoryManager().executionMemoryUsed() < 4 << 20) {
            Thread.sleep(5);
        }
        sql.spark.sparkContext().cancelAllJobs();
        assertThatThrownBy(running::join).hasMessageContaining("cancel");
        while (SparkEnv.get().memoryManager().executionMemoryUsed() > 0) {
            Thread.sleep(5);
        }
        assertThat(query.queryExecution().executedPlan().toString()).contains("Chagres");
    }

    @Test
    void aStreamGoesOnFromItsCheckpointWithAndWithoutUs(@TempDir Path folder) throws Exception {
        String input = folder.resolve("input").toString();
        List<String> latest = new CopyOnWriteArrayList<>();
        for (int batch = 0; batch < 3; batch++) {
            sql.spark.conf().set(Differential.SWITCH, batch == 1);
            sql.spark.range(100).write().mode("append").parquet(input);
            var stream = sql.spark
                    .readStream()
                    .schema("id long")
                    .parquet(input)
                    .selectExpr("id % 3 k", "id * 1.5 price")
                    .groupBy("k")
                    .sum("price")
                    .orderBy("k")
                    .writeStream()
                    .outputMode("complete")
                    .option("checkpointLocation", folder.resolve("checkpoint").toString())
                    .trigger(Trigger.AvailableNow())
                    .foreachBatch((Dataset<Row> rows, Long _) -> {
                        latest.clear();
                        rows.collectAsList().forEach(row -> latest.add(row.mkString(" ")));
                    })
                    .start();
            assertThat(stream.awaitTermination(120_000)).isTrue();
        }
        assertThat(latest).containsExactly("0 7573.5", "1 7276.5", "2 7425.0");
        assertThat(String.join("\n", ActiveShuffle.get().report().operators().text()))
                .contains("it keeps the state of a streaming query");
    }
}
