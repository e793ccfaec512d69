package io.chagres.tests.sql;

import static io.chagres.tests.sql.Differential.AGGREGATE;
import static io.chagres.tests.sql.Differential.SORT;
import static io.chagres.tests.sql.Differential.check;

import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Aggregations with few groups, with many, and with groups that do not repeat. */
final class AggregateCases {
    private static final String NUMBERS = ".*int|float|double|decimal.*";
    private static final String FIXED = "boolean|.*int|float|double|decimal.*|date|timestamp.*";

    /** Makes the small table smaller, as it does Spark's. */
    private static final String CAPACITY = "spark.sql.codegen.aggregate.fastHashMap.capacityBit";

    private AggregateCases() {}

    /** Local blocks arrive in the order of their maps, so first, last and sums of doubles have one answer. */
    static void random(Differential sql, long seed, int queries) {
        Random random = new Random(seed);
        RandomTable table = RandomTable.create(sql.spark, seed, 4000, 2);
        for (int i = 0; i < queries; i++) {
            String keys = String.join(", ", table.pick(random, 1 + random.nextInt(3)));
            boolean withText = i % 3 == 2;
            String calls = Stream.generate(() -> call(table, random, withText))
                    .limit(1 + random.nextInt(6))
                    .collect(Collectors.joining(", "));
            String query = "select %s, %s from %s group by %1$s".formatted(keys, calls, table.name());
            sql.with(
                    () -> sql.sameRows(query, AGGREGATE),
                    "spark.sql.ansi.enabled",
                    Boolean.toString(i % 4 == 1),
                    // Spark's radix sort moves rows to make room for nulls, and so has another first row than the
                    // input.
                    "spark.sql.sort.enableRadixSort",
                    "false",
                    "spark.sql.codegen.wholeStage",
                    Boolean.toString(i % 5 != 4));
        }
        List<String> columns = table.pick(random, 3, FIXED);
        sql.sameRows(
                "select distinct %s, %s from %s"
                        .formatted(
                                columns.get(0), table.pick(random, 1, "string").get(0), table.name()),
                AGGREGATE);
        sql.sameRows(
                "select %s, count(distinct %s), max(%s), sum(decimal(id)) from %s group by 1"
                        .formatted(columns.get(0), columns.get(1), columns.get(2), table.name()),
                AGGREGATE);
        sql.sameRows(
                "select %s, count(distinct %s), count(distinct %s), count(*) from %s group by rollup(1)"
                        .formatted(columns.get(0), columns.get(1), columns.get(2), table.name()),
                AGGREGATE);
        sql.sameRows(
                "select struct(%s, %s), array(%s), count(*) from %s group by 1, 2"
                        .formatted(columns.get(0), columns.get(1), columns.get(2), table.name()),
                AGGREGATE);
    }

    private static String call(RandomTable table, Random random, boolean withText) {
        String call = switch (random.nextInt(withText ? 2 : 0, 6)) {
            case 0 -> "sum(" + table.pick(random, 1, NUMBERS).get(0) + ")";
            case 1 ->
                (random.nextBoolean() ? "avg(" : "try_sum(")
                        + table.pick(random, 1, NUMBERS).get(0) + ")";
            case 2 -> "count(" + table.pick(random, 1).get(0) + ")";
            case 3 -> "bit_xor(" + table.pick(random, 1, ".*int").get(0) + ")";
            default ->
                List.of("min(%s)", "max(%s)", "first(%s)", "last(%s)", "first(%s, true)", "last(%s, true)")
                        .get(random.nextInt(6))
                        .formatted(table.pick(random, 1, withText ? "string|binary|decimal.*" : FIXED)
                                .get(0));
        };
        return random.nextInt(5) == 0 ? call + " filter (where id % 3 = 0)" : call;
    }

    /** Two maps, with so many rows each. Returns how many rows went into the shuffle, for each that Spark sent. */
    private static double shuffledShare(Differential sql, String key, String calls, int rows) {
        String query =
                "select count(*), sum(pmod(hash(*), 100000)) from (select %s k, %s from range(0, %s, 1, 2) group by 1)"
                        .formatted(key, calls, 2 * rows);
        sql.spark.conf().set(CAPACITY, "12");
        long stock = sql.run(query, false, false).metric("Exchange", "shuffleRecordsWritten");
        long ours = sql.sameRows(query, AGGREGATE).metric("Exchange", "shuffleRecordsWritten");
        sql.spark.conf().unset(CAPACITY);
        return (double) ours / (double) stock;
    }

    static void manyGroups(Differential sql) {
        String calls = "count(*), sum(int(id)), min(id * 0.01), sum(decimal(id) * 1234567890.123), first(id)";
        String rarelyRepeats = "if(id % 1000 = 999, id - 500, id)";
        double share = shuffledShare(sql, rarelyRepeats, calls, 180_000);
        check(
                share > 1 && share < 1.01,
                rarelyRepeats,
                "the partial aggregation should have stopped, but its share is " + share);
        // It stops during the first cycle of keys, and must lose nothing by that.
        check(shuffledShare(sql, "id % 150000", calls, 320_000) == 1, "cycling keys", "the shuffle grew");
        check(shuffledShare(sql, "id % 175000", "count(*)", 218_000) == 1, "the first keys again", "the shuffle grew");
        check(
                shuffledShare(sql, rarelyRepeats, "try_sum(id)", 140_000) == 1,
                "a sum that may overflow",
                "its additions changed their order");
        check(shuffledShare(sql, "hash(id div 2)", calls, 290_000) < 1.01, "runs of a key", "the shuffle grew");
        check(
                shuffledShare(sql, rarelyRepeats, "sum(id / 7)", 200_000) == 1,
                "a sum of doubles",
                "its additions changed their order");
        check(
                shuffledShare(sql, "pmod(hash(id), 40000)", "avg(id / 7), sum(1 / (id + 1))", 200_000) == 1,
                "repeating keys",
                "the shuffle grew");
        shuffledShare(
                sql,
                "concat('k', id % 140000)",
                "max(repeat('x', int(id % 23))), last(string(id)), first(if(id % 3 = 0, 'some text', 'a'))",
                300_000);
    }

    static void edges(Differential sql) {
        sql.sameRows(
                "select hash(id), count(*), sum(decimal(id)) from range(0, 5, 1, 1) where id > 9 group by 1",
                AGGREGATE);
        sql.sameRows("select id % 3, count(*), rand(7) from range(0, 50, 1, 1) group by 1", AGGREGATE);
        sql.sameRows(
                "select id % 7 k, sum(id) from range(0, 5000, 1, 2) group by 1 having sum(id) > (select avg(id) from range(9)) limit 3",
                AGGREGATE);
        sql.sameRows(
                "select length(t), n from (select repeat('x', int(id % 3) * 1500000) t, count(*) n from range(0, 12, 1, 2) group by 1)",
                AGGREGATE);
        String many = IntStream.range(0, 45)
                .mapToObj(i -> "sum(case when id %% %s = 0 then id * 1.5 else 1 end)".formatted(i + 2))
                .collect(Collectors.joining(", "));
        sql.sameRows("select id % 5, " + many + " from range(0, 500, 1, 2) group by 1", AGGREGATE);
        // Spark computes the argument only for a group's first row.
        sql.with(
                () -> sql.sameRows("select id % 40000, first(1 / (50000 - id)) from range(0, 60000, 1, 1) group by 1"),
                "spark.sql.ansi.enabled",
                "true");
        // The user's order decides which row is the first.
        sql.sameRows(
                "select k, first(t) from (select id % 9 k, string(id) t, id from range(0, 900, 1, 1) sort by k, id desc) group by k",
                SORT);
        sql.spark
                .range(0, 5000, 1, 3)
                .selectExpr("id % 700 k", "concat('row ', id) t", "id")
                .createOrReplaceTempView("repeated");
        sql.spark.table("repeated").dropDuplicates("k").createOrReplaceTempView("once");
        sql.sameOrder("select * from once", AGGREGATE, SORT, "ChagresSortAggregate");
    }

    /** For a session with little memory. */
    static void spilling(Differential sql) {
        for (String keyAndCalls : List.of(
                "pmod(hash(id), 200000), count(*), sum(id * 1234567890.123), max(id)",
                "xxhash64(id), min(id)",
                "concat('key-', id % 150000), max(repeat('x', int(id % 23)))")) {
            String query = "select count(*), sum(pmod(hash(*), 100000)) from (select " + keyAndCalls
                    + " from range(0, 700000, 1, 2) group by 1)";
            check(sql.sameRows(query, AGGREGATE).metric(AGGREGATE, "spillSize") > 0, query, "it did not spill");
        }
        // The sort above needs the memory that the groups are read from.
        sql.sameRows(
                "select sum(pmod(hash(*), 1000)) from (select *, rank() over (partition by k order by n) from"
                        + " (select id % 250000 k, count(*) n from range(0, 500000, 1, 2) group by 1))",
                AGGREGATE, SORT);
    }
}
