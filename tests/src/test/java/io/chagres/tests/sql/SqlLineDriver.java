package io.chagres.tests.sql;

import io.chagres.examples.cluster.Driver;
import java.io.IOException;
import java.util.Map;
import org.apache.spark.sql.SparkSession;

/** Runs the differential cases inside any Spark line, and reports how many queries it compared. Its argument is few or all. */
public final class SqlLineDriver {
    private SqlLineDriver() {}

    public static void main(String[] arguments) throws IOException {
        Driver.run(() -> {
            try (SparkSession spark =
                    SparkSession.builder().config(Differential.conf()).getOrCreate()) {
                return Map.of("compared", Integer.toString(run(spark, arguments[0].equals("all"))));
            }
        });
    }

    public static int run(SparkSession spark, boolean all) {
        Differential sql = new Differential(spark);
        FeatureCases.plansShow(sql);
        if (all) {
            SortCases.random(sql, 101, 8);
            SortCases.joinsAndComputedKeys(sql, 102);
            SortCases.edges(sql);
            AggregateCases.random(sql, 103, 12);
            AggregateCases.manyGroups(sql);
            AggregateCases.edges(sql);
            DecimalCases.random(sql, 104, 3);
            DecimalCases.overflows(sql);
            FeatureCases.like(sql, 105);
            FeatureCases.reuse(sql);
            FeatureCases.cachedTables(sql);
            FeatureCases.skewJoin(sql);
            FeatureCases.writes(sql);
        }
        return sql.compared();
    }
}
