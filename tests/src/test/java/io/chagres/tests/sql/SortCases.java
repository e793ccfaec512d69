package io.chagres.tests.sql;

import static io.chagres.tests.sql.Differential.RANGES;
import static io.chagres.tests.sql.Differential.SORT;
import static io.chagres.tests.sql.Differential.check;

import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;

/** Sorts, and what stands on them. */
final class SortCases {
    private static final List<String> ORDERS = List.of("", " desc", " asc nulls last", " desc nulls first");

    private SortCases() {}

    private static String order(Random random, List<String> columns) {
        return columns.stream()
                .map(column -> column + ORDERS.get(random.nextInt(ORDERS.size())))
                .collect(Collectors.joining(", "));
    }

    static void random(Differential sql, long seed, int queries) {
        Random random = new Random(seed);
        RandomTable table = RandomTable.create(sql.spark, seed, 6000, 2);
        for (int i = 0; i < queries; i++) {
            String order = order(random, table.pick(random, 1 + random.nextInt(4)));
            String select = "select id from " + table.name();
            switch (i % 4) {
                // Spark leaves the order of ties open. Ours is that of the input.
                case 0, 1 ->
                    sql.compare(select + " sort by " + order, select + " sort by " + order + ", id", true, SORT);
                case 2 ->
                    sql.sameOrder("select * from " + table.name() + " order by " + order + ", id desc", SORT, RANGES);
                default ->
                    sql.sameRows(
                            "select id, rank() over (partition by "
                                    + table.pick(random, 1).get(0) + " order by " + order + ") from " + table.name(),
                            SORT);
            }
        }
    }

    static void everyType(Differential sql, long seed) {
        Random random = new Random(seed);
        RandomTable table = RandomTable.create(sql.spark, seed, 1500, 2);
        sql.with(
                () -> table.columns()
                        .forEach(column -> sql.sameOrder(
                                "select id from " + table.name() + " order by " + order(random, List.of(column))
                                        + ", id",
                                SORT,
                                RANGES)),
                "spark.sql.shuffle.partitions",
                "150");
    }

    static void joinsAndComputedKeys(Differential sql, long seed) {
        RandomTable table = RandomTable.create(sql.spark, seed, 400, 3);
        Random random = new Random(seed);
        for (String join : List.of("inner", "left", "full", "left anti")) {
            String on = table.pick(random, 2, "double|float|string|decimal.*|bigint").stream()
                    .map(column -> "a." + column + (random.nextBoolean() ? " = b." : " <=> b.") + column)
                    .collect(Collectors.joining(" and ", "", join.equals("left anti") ? " and a.id < b.id" : ""));
            sql.sameRows(
                    "select /*+ merge(b) */ a.id, count(*) from %s a %s join (select * from %1$s where id > 99) b on %s group by 1"
                            .formatted(table.name(), join, on),
                    SORT,
                    "SortMergeJoin");
        }
        String text = table.pick(random, 1, "string").get(0);
        sql.sameOrder(
                "select * from %s order by concat(%s, 'x') desc, length(%2$s), pmod(id, 7), id"
                        .formatted(table.name(), text),
                SORT,
                RANGES);
    }

    static void edges(Differential sql) {
        sql.sameOrder("select id from range(0, 50, 1, 2) where id > 99 sort by hash(id)", SORT);
        sql.sameOrder("select id from range(0, 3, 1, 8) order by -id", SORT, RANGES);
        sql.sameOrder(
                "select id, length(t) from (select id, repeat('x', int(id % 5) * 700000 + int(id)) t from range(0, 20, 1, 1)) sort by t desc",
                SORT);
        // Each key continues the one before, which a sort that recurses on every word does not survive.
        sql.sameOrder(
                "select id from range(0, 3000, 1, 1) sort by repeat('abcdefg', int(pmod(id * 7919, 3000)))", SORT);
        sql.sameOrder(
                "select id from range(0, 3000, 1, 2) order by repeat('abcdefg', int(pmod(id * 7919, 3000)))", RANGES);
        // Apart from the sort, the join's stage would keep all matches of a row in a list.
        String joined =
                "select /*+ merge(b) */ a.id, b.id from range(0, 3, 1, 1) a join range(0, 900, 1, 1) b on a.id = b.id % 3 sort by hash(b.id)";
        check(
                sql.sameOrder(joined, SORT).plan().toString().matches("(?s).*\\*\\(\\d+\\) ChagresSort \\[hash.*"),
                joined,
                "the sort is not in the join's stage");
        // Spark never divides by the zero, because the first key decides.
        Differential.Outcome guarded = sql.sameOrder("select id from range(0, 9, 1, 1) sort by hash(id), 1 / id");
        check(guarded.metric("Sort", "peakMemory") > 0, "a second key that may fail", "it did not stay Spark's");
        check(
                sql.sameOrder("select id from range(0, 9, 1, 1) sort by array(-id)")
                                .metric("Sort", "peakMemory")
                        > 0,
                "an array",
                "it did not stay Spark's");
    }

    /** For a session with little memory. */
    static void spilling(Differential sql) {
        String rows =
                "(select id, if(id % 11 = 0, null, pmod(xxhash64(id), 50000)) k, concat('customer-', pmod(hash(id), 9999)) t from range(0, 400000, 1, 1))";
        for (String order : List.of("k desc, t", "upper(t), k nulls last")) {
            String query =
                    "select sum(pmod(hash(id, k, t, n), 1000)) from (select *, row_number() over (order by %s, id) n from %s)"
                            .formatted(order, rows);
            check(sql.sameRows(query, SORT).metric(SORT, "spillSize") > 0, query, "it did not spill");
        }
        sql.sameRows(
                "select /*+ merge(b) */ count(*), sum(pmod(hash(a.t, b.t), 1000)) from %s a join %1$s b on a.k = b.id"
                        .formatted(rows),
                SORT);
    }
}
