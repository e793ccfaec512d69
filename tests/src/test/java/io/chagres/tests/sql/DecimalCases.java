package io.chagres.tests.sql;

import static io.chagres.tests.sql.Differential.AGGREGATE;
import static io.chagres.tests.sql.Differential.DECIMALS;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StructType;

/** Decimal sums, averages and products, at the sizes where longs end and where Spark overflows. */
final class DecimalCases {
    private static final String LARGEST = "9".repeat(38) + "BD";

    private static final int KEYS = 60;

    private DecimalCases() {}

    private static void inBothModes(Differential sql, String query, String... operators) {
        inBothModes(sql, () -> sql.sameRows(query, operators));
    }

    private static void inBothModes(Differential sql, Runnable comparison) {
        for (String ansi : List.of("false", "true")) {
            sql.with(comparison, "spark.sql.ansi.enabled", ansi, "spark.sql.adaptive.enabled", "false");
        }
    }

    /**
     * Groups can overflow in different ways, and the first one that a task reaches decides the query's error. So where the two
     * errors differ, each group must agree by itself, and ours must be the error of one of them.
     */
    private static void sameGroups(Differential sql, String columns, String rows) {
        String select = "select k, " + columns + " from (select * from " + rows + ")";
        String whole = select + " group by k";
        String ours = sql.run(whole, true, false).error();
        String stock = ours.isEmpty() ? "" : sql.run(whole, false, false).error();
        if (stock.isEmpty()) {
            sql.sameRows(whole, AGGREGATE);
            return;
        }
        if (stock.equals(ours)) {
            return;
        }
        List<String> errors = IntStream.range(0, KEYS)
                .mapToObj(key -> sql.sameRows(select + " where k = " + key + " group by k", AGGREGATE)
                        .error())
                .toList();
        Differential.check(errors.contains(ours), whole, "no group ends with '" + ours + "'");
    }

    static void random(Differential sql, long seed, int tables) {
        for (long table = seed; table < seed + tables; table++) {
            Random random = new Random(table);
            StructType schema = new StructType().add("k", "int");
            List<DecimalType> types = new ArrayList<>();
            for (String name : List.of("a", "b", "c")) {
                int precision = random.nextInt(3) == 0 ? random.nextInt(19, 39) : random.nextInt(9, 19);
                types.add(DataTypes.createDecimalType(precision, random.nextInt(7)));
                schema = schema.add(name, types.get(types.size() - 1));
            }
            List<Row> rows = new ArrayList<>();
            for (int id = 0; id < 600; id++) {
                int key = random.nextInt(KEYS);
                List<Object> values = new ArrayList<>(List.of(key));
                for (DecimalType type : types) { // Most groups are small enough to have a sum.
                    int digits = Math.min(type.precision(), key % 3 == 0 ? 38 : key % 3 == 1 ? 10 : 5);
                    values.add(random.nextInt(8) == 0 ? null : RandomTable.decimal(random, digits, type.scale()));
                }
                rows.add(RowFactory.create(values.toArray()));
            }
            String name = "decimals_" + table;
            sql.spark
                    .createDataFrame(
                            JavaSparkContext.fromSparkContext(sql.spark.sparkContext())
                                    .parallelize(rows, 2),
                            schema)
                    .createOrReplaceTempView(name);
            String small = random.nextBoolean() ? "" : " where k % 3 = 2";
            inBothModes(
                    sql,
                    "select a * b, a + c, a * (1 - b) * (1 + c), b * k - 0.5, string(a * c), hash(b * c), round(a * b, 1), double(b - c) from "
                            + name + small,
                    DECIMALS);
            inBothModes(
                    sql,
                    () -> sameGroups(
                            sql,
                            "sum(a), avg(b), sum(a * (1 - c)), avg(b * c), sum(if(k > 9, a * b, 0))",
                            name + small));
            inBothModes(
                    sql,
                    "select sum(a), avg(b), sum(a * c) filter (where k % 3 > 0), count(*), max(k) from " + name + small,
                    AGGREGATE);
        }
    }

    static void overflows(Differential sql) {
        for (String values : List.of(
                "X, 1",
                "X, -1, 1",
                "X, X, -X",
                "-X, -1",
                "X, X, X, X",
                "null, null",
                "9223372036854775807, 1",
                "-9223372036854775808, -1, 1")) {
            String rows = "(select id k, explode(cast(array(" + values.replace("X", LARGEST)
                    + ") as array<decimal(38,0)>)) v from range(0, 2, 1, 2) where id = 0)";
            inBothModes(sql, "select k, sum(v), try_avg(v) from " + rows + " group by k", AGGREGATE);
            inBothModes(sql, "select sum(v), try_sum(v) from " + rows, AGGREGATE);
        }
        inBothModes(sql, "select sum(id * 1.5), avg(id * 1.5) from range(0, 4, 1, 2) where id > 9", AGGREGATE);
        // Spark never converts the bad value, because the other factor is null there.
        inBothModes(
                sql,
                "select /*+ broadcast(d) */ d.w * f.x from (select id k, cast(if(id = 3, 'n/a', '1.5') as decimal(10,2)) x from range(5)) f left join (select id k, cast(id as decimal(10,2)) w from range(3)) d on f.k = d.k",
                DECIMALS);
        // The product overflows before Spark sees the null.
        inBothModes(
                sql,
                "select v * v * n from (select explode(array(" + LARGEST
                        + ", 1)) v, if(id < 0, 1.5, null) n from range(1))",
                DECIMALS);
        // Halves, in a product that Spark rounds to six places.
        inBothModes(
                sql,
                "select a * b from (select cast((id - 50) * 0.0005 as decimal(30,4)) a, cast(0.001 as decimal(30,4)) b from range(100) limit 100)",
                DECIMALS);
    }
}
