package io.chagres.tests;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.shuffle.ChagresShuffleManager;
import io.chagres.testing.Project;
import io.trino.tpch.TpchColumn;
import io.trino.tpch.TpchEntity;
import io.trino.tpch.TpchTable;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** All 22 TPC-H queries, with every join a shuffle. Decimals are exact, so results must be equal to the digit. */
@Tag("slow")
class TpchTest {
    private static final double SCALE = 0.02;

    @TempDir
    private Path folder;

    @Test
    void everyQueryGivesStockSparksRows() throws IOException {
        List<List<Row>> stock = runAll(Jobs.local());
        List<List<Row>> ours = runAll(Jobs.local().set("spark.shuffle.manager", ChagresShuffleManager.class.getName()));
        for (int query = 1; query <= 22; query++) {
            assertThat(ours.get(query - 1)).as("query %d", query).isNotEmpty().isEqualTo(stock.get(query - 1));
        }
    }

    private List<List<Row>> runAll(SparkConf conf) throws IOException {
        conf.set("spark.sql.shuffle.partitions", "5").set("spark.sql.adaptive.advisoryPartitionSizeInBytes", "1m");
        Path queries = Project.root().resolve("tests/target/spark-suites/spark-sql_2.13-tests.jar");
        try (SparkSession spark = SparkSession.builder().config(conf).getOrCreate();
                FileSystem jar = FileSystems.newFileSystem(queries)) {
            for (TpchTable<?> table : TpchTable.getTables()) {
                Path files = folder.resolve(table.getTableName());
                if (!Files.exists(files)) {
                    write(spark, table, files);
                }
                spark.read().parquet(files.toString()).createOrReplaceTempView(table.getTableName());
            }
            List<List<Row>> results = new ArrayList<>();
            for (int query = 1; query <= 22; query++) {
                results.add(spark.sql(Files.readString(jar.getPath("tpch/q" + query + ".sql")))
                        .collectAsList());
            }
            return results;
        }
    }

    private static <E extends TpchEntity> void write(SparkSession spark, TpchTable<E> table, Path files) {
        StructType schema = new StructType();
        for (TpchColumn<E> column : table.getColumns()) {
            schema = schema.add(
                    column.getColumnName(),
                    switch (column.getType().getBase()) {
                        case IDENTIFIER -> "long";
                        case INTEGER -> "int";
                        case DATE -> "date";
                        case DOUBLE -> "decimal(15,2)";
                        case VARCHAR -> "string";
                    });
        }
        List<Row> rows = new ArrayList<>();
        for (E entity : table.createGenerator(SCALE, 1, 1)) {
            rows.add(RowFactory.create(table.getColumns().stream()
                    .map(column -> value(column, entity))
                    .toArray()));
        }
        spark.createDataFrame(rows, schema).write().parquet(files.toString());
    }

    private static <E extends TpchEntity> Object value(TpchColumn<E> column, E entity) {
        return switch (column.getType().getBase()) {
            case IDENTIFIER -> Long.valueOf(column.getIdentifier(entity));
            case INTEGER -> Integer.valueOf(column.getInteger(entity));
            case DATE -> LocalDate.ofEpochDay(column.getDate(entity));
            case DOUBLE -> BigDecimal.valueOf(column.getDouble(entity)).setScale(2, RoundingMode.HALF_UP);
            case VARCHAR -> column.getString(entity);
        };
    }
}
