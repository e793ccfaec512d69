package io.chagres.tests.sql;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.benchmarks.shuffle.Tpch;
import io.chagres.shuffle.ChagresShuffleManager;
import io.chagres.shuffle.internal.entry.ActiveShuffle;
import io.chagres.sql.ChagresSqlExtensions;
import io.chagres.testing.Project;
import io.chagres.tests.support.Jobs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** All 22 TPC-H queries on our shuffle and operators. Decimals are exact, so results must be equal to the digit. */
@Tag("matrix")
class TpchTest {
    private static final double SCALE = 0.02;

    @TempDir
    private Path folder;

    @Test
    void everyQueryGivesStockSparksRows() throws IOException {
        compare(true);
    }

    @Test
    void alsoWithoutAdaptiveExecution() throws IOException {
        compare(false);
    }

    private void compare(boolean adaptive) throws IOException {
        SparkConf both = Jobs.local().set("spark.sql.adaptive.enabled", Boolean.toString(adaptive));
        List<List<Row>> stock = runAll(both.clone());
        List<List<Row>> ours = runAll(both.set("spark.shuffle.manager", ChagresShuffleManager.class.getName())
                .set("spark.sql.extensions", ChagresSqlExtensions.class.getName()));
        for (int query = 1; query <= 22; query++) {
            assertThat(ours.get(query - 1)).as("query %d", query).isNotEmpty().isEqualTo(stock.get(query - 1));
        }
    }

    private List<List<Row>> runAll(SparkConf conf) throws IOException {
        conf.set("spark.sql.shuffle.partitions", "5").set("spark.sql.adaptive.advisoryPartitionSizeInBytes", "1m");
        Path queries = Project.root().resolve("benchmarks/target/tpch-queries.jar");
        try (SparkSession spark = SparkSession.builder().config(conf).getOrCreate()) {
            Tpch.createViews(spark, folder, SCALE);
            List<List<Row>> results = new ArrayList<>();
            for (int query = 1; query <= Tpch.QUERIES; query++) {
                String before = ActiveShuffle.get().report().operators().headline();
                results.add(Tpch.run(spark, queries, query));
                boolean hadOurs =
                        !ActiveShuffle.get().report().operators().headline().equals(before);
                assertThat(hadOurs).as("query %d", query).isEqualTo(conf.contains("spark.sql.extensions"));
            }
            return results;
        }
    }
}
