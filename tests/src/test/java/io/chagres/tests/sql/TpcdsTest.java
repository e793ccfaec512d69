package io.chagres.tests.sql;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.testing.Project;
import io.trino.tpcds.Results;
import io.trino.tpcds.Session;
import io.trino.tpcds.Table;
import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every TPC-DS query of Spark's own tests, against Spark's operators. */
@Tag("matrix")
class TpcdsTest {
    private static final double SCALE = 0.05;
    /** Two tables do not shrink with the scale. */
    private static final int MOST_ROWS = 200_000;

    private static Differential sql;

    @BeforeAll
    static void start(@TempDir Path folder) {
        // Only the smallest tables are broadcast, so that the plans have the merge joins of a large scale.
        SparkConf conf = Differential.conf()
                .set("spark.sql.autoBroadcastJoinThreshold", "300k")
                .set("spark.sql.ansi.enabled", "false");
        sql = new Differential(SparkSession.builder().config(conf).getOrCreate());
        for (Table table : Table.getBaseTables()) {
            if (table != Table.DBGEN_VERSION) {
                String files = folder.resolve(table.getName()).toString();
                generate(table).write().parquet(files);
                sql.spark.read().parquet(files).createOrReplaceTempView(table.getName());
            }
        }
    }

    @AfterAll
    static void stop() {
        sql.spark.stop();
    }

    private static Dataset<Row> generate(Table table) {
        StructType texts = new StructType();
        List<String> casts = new ArrayList<>();
        for (var column : table.getColumns()) {
            var type = column.getType();
            // The queries have the name that an older version of the specification gave.
            String name = column.getName().replace("c_last_review_date_sk", "c_last_review_date");
            texts = texts.add(name, "string");
            casts.add("cast(%s as %s) %1$s"
                    .formatted(
                            name,
                            switch (type.getBase()) {
                                case INTEGER, IDENTIFIER -> "int";
                                case DATE -> "date";
                                case DECIMAL ->
                                    "decimal(" + type.getPrecision().orElseThrow() + ","
                                            + type.getScale().orElseThrow() + ")";
                                default -> "string";
                            }));
        }
        var rows = JavaSparkContext.fromSparkContext(sql.spark.sparkContext())
                .parallelize(List.of(table.getName()), 1)
                .flatMap(TpcdsTest::rows);
        return sql.spark.createDataFrame(rows, texts).selectExpr(casts.toArray(String[]::new));
    }

    private static Iterator<Row> rows(String name) {
        var table = Table.getTable(name);
        var results = Results.constructResults(
                table, Session.getDefaultSession().withScale(SCALE).withTable(table));
        return StreamSupport.stream(results.spliterator(), false)
                .limit(MOST_ROWS)
                .map(row -> RowFactory.create(row.getFirst().toArray()))
                .iterator();
    }

    @ParameterizedTest(name = "adaptive: {0}")
    @ValueSource(booleans = {true, false})
    void everyQueryGivesSparksRows(boolean adaptive) throws IOException {
        sql.spark.conf().set("spark.sql.adaptive.enabled", adaptive);
        List<String> empty = new ArrayList<>();
        List<String> withoutOurs = new ArrayList<>();
        try (var jar = FileSystems.newFileSystem(Project.root().resolve("benchmarks/target/tpch-queries.jar"));
                Stream<Path> files = Files.list(jar.getPath("tpcds"))) {
            List<Path> queries = files.filter(file -> file.toString().endsWith(".sql"))
                    .sorted()
                    .toList();
            assertThat(queries).hasSize(103);
            for (Path query : queries) {
                Differential.Outcome ours = sql.sameOrder(Files.readString(query));
                assertThat(ours.error()).isEmpty();
                if (ours.rows().isEmpty()) {
                    empty.add(query.toString());
                } else if (Differential.nodes(ours.plan()).stream()
                        .noneMatch(node -> node.nodeName().startsWith("Chagres"))) {
                    withoutOurs.add(query.toString());
                }
            }
        }

        assertThat(empty).as("queries that this scale gives no rows").hasSizeLessThan(30);
        assertThat(withoutOurs).as("mostly totals with no groups").hasSizeLessThan(12);
    }
}
