package io.chagres.tests.sql;

import io.chagres.examples.cluster.Driver;
import io.chagres.shuffle.internal.entry.ActiveShuffle;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.SparkSession;

/** Writes to Iceberg's and Delta's tables with Spark's operators and with ours, and compares what they then hold. */
public final class TableFormatsDriver {
    private static final String ROWS =
            "(select pmod(hash(id), 3000) id, int(id % 5) day, id * 1.5 price from range(0, 9000, 1, 2))";

    private TableFormatsDriver() {}

    public static void main(String[] arguments) throws IOException {
        Driver.run(() -> {
            SparkConf conf = Differential.conf();
            conf.set(
                            "spark.sql.extensions",
                            "io.delta.sql.DeltaSparkSessionExtension," + conf.get("spark.sql.extensions")
                                    + ",org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions")
                    .set("spark.sql.codegen.factoryMode", "FALLBACK")
                    .set("spark.databricks.delta.snapshotPartitions", "2")
                    .set("spark.sql.catalog.spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog")
                    .set("spark.sql.catalog.lake", "org.apache.iceberg.spark.SparkCatalog")
                    .set("spark.sql.catalog.lake.type", "hadoop")
                    .set("spark.sql.catalog.lake.warehouse", conf.get("spark.sql.warehouse.dir") + "/lake");
            try (SparkSession spark = SparkSession.builder().config(conf).getOrCreate()) {
                Differential sql = new Differential(spark);
                Map<String, String> report = new HashMap<>();
                for (boolean ours : List.of(false, true)) {
                    report.put("delta " + ours, write(sql, "delta_" + ours, "delta", ours));
                    report.put("iceberg " + ours, write(sql, "lake.shop.iceberg_" + ours, "iceberg", ours));
                }
                return report;
            }
        });
    }

    /** Returns a digest of the table. */
    private static String write(Differential sql, String table, String format, boolean ours) {
        String before = ActiveShuffle.get().report().operators().headline();
        String totals = "select id, day, sum(price) total from " + ROWS + " group by 1, 2";
        sql.run(
                "create table %s (id int, day int, total decimal(33,1)) using %s partitioned by (day)"
                        .formatted(table, format),
                ours,
                false);
        if (format.equals("iceberg")) {
            sql.run("alter table " + table + " write ordered by total desc, id", ours, false);
        }
        sql.run("insert into " + table + " " + totals, ours, false);
        sql.run(
                "merge into %s t using (%s having id %% 3 = 0) s on t.id = s.id and t.day = s.day when matched then update set total = t.total * 2 + s.total"
                        .formatted(table, totals),
                ours,
                false);
        sql.run("delete from " + table + " where id % 7 = 0", ours, false);
        boolean replaced =
                !before.equals(ActiveShuffle.get().report().operators().headline());
        Differential.check(replaced == ours, table, "the writes had the wrong operators");
        List<String> rows = sql.run("select * from " + table, false, false).rows();
        return rows.size() + " rows, " + rows.hashCode();
    }
}
