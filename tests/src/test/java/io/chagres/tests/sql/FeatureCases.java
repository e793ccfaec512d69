package io.chagres.tests.sql;

import static io.chagres.tests.sql.Differential.AGGREGATE;
import static io.chagres.tests.sql.Differential.DECIMALS;
import static io.chagres.tests.sql.Differential.LIKE;
import static io.chagres.tests.sql.Differential.RANGES;
import static io.chagres.tests.sql.Differential.SORT;
import static io.chagres.tests.sql.Differential.SWITCH;
import static io.chagres.tests.sql.Differential.check;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Parts of Spark that compare, copy or rewrite plans, or that stand on an order. */
final class FeatureCases {
    private static final String TOTALS =
            "(select id % 100 k, sum(id * 1.25 * id) total from range(0, 5000, 1, 2) group by 1)";

    private FeatureCases() {}

    static void reuse(Differential sql) {
        for (String adaptive : List.of("true", "false")) {
            sql.with(
                    () -> {
                        sql.sameRows(
                                "select /*+ merge(b) */ * from %s a join %1$s b on a.total = b.total".formatted(TOTALS),
                                AGGREGATE,
                                SORT,
                                "ReusedExchange");
                        String sorted =
                                "(select /*+ repartition_by_range(3, id) */ id, id * 2.5 * id price from range(0, 500, 1, 2))";
                        sql.sameRows(sorted + " union all " + sorted, RANGES, DECIMALS, "ReusedExchange");
                        String most = "(select max(total) from " + TOTALS + ")";
                        sql.sameRows(
                                "select id % 3, sum(id * 1.5 * " + most + ") from range(99) where id < " + most
                                        + " group by 1",
                                AGGREGATE,
                                "ReusedSubquery");
                    },
                    "spark.sql.adaptive.enabled",
                    adaptive);
        }
    }

    static void cachedTables(Differential sql) {
        String query = "select * from " + TOTALS + " order by total desc";
        List<String> stock = sql.run(query, false, true).rows();
        sql.spark.conf().set(SWITCH, true);
        sql.spark.sql("cache table totals as " + query);
        Differential.Outcome cached = sql.run("select * from totals", true, true);
        check(cached.rows().equals(stock), query, "the cached rows differ");
        check(
                Stream.of(SORT, AGGREGATE, RANGES).allMatch(cached.plan().toString()::contains),
                query,
                "it was cached by\n" + cached.plan());
        sql.spark.sql("uncache table totals");
    }

    static void skewJoin(Differential sql) {
        sql.with(
                () -> sql.sameRows(
                        "select /*+ merge(b) */ a.id, b.id from (select id, if(id % 10 > 0, 7, id) k from range(0, 30000, 1, 6)) a join range(0, 3000, 1, 2) b on a.k = b.id",
                        SORT, "skew=true"),
                "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes",
                "1k",
                "spark.sql.adaptive.advisoryPartitionSizeInBytes",
                "20k");
    }

    /** Also dynamic partition pruning, on the table that was written. */
    static void writes(Differential sql) {
        String rows = " select id, concat('t', hash(id)) t, int(id % 5) day from range(0, 3000, 1, 2)";
        for (String layout : List.of(
                "partitioned by (day)", "partitioned by (day) clustered by (id) sorted by (t) into 4 buckets")) {
            List<List<String>> files = new ArrayList<>();
            for (boolean ours : List.of(false, true)) {
                sql.spark.sql("drop table if exists sales");
                sql.spark.sql("create table sales (id bigint, t string, day int) using parquet " + layout);
                Differential.Outcome write = sql.run("insert into sales" + rows, ours, false);
                check(
                        write.metric(SORT, "numOutputRows") == (ours ? 3000 : 0),
                        layout,
                        "the write's plan is\n" + write.plan());
                // Each file's rows, in their order.
                files.add(sql.run(
                                "select collect_list(id) from (select *, input_file_name() file from sales) group by file",
                                false,
                                false)
                        .rows());
            }
            check(files.get(0).equals(files.get(1)), layout, "the files differ");
        }
        for (String adaptive : List.of("true", "false")) {
            sql.with(
                    () -> {
                        String query =
                                "select /*+ broadcast(d) */ day, count(*) from sales join (select int(id % 5) k, count(*) n from range(0, 12, 1, 2) group by 1) d"
                                        + " on day = k where n > 2 group by 1";
                        Differential.Outcome pruned =
                                sql.sameRows(query, AGGREGATE, "SubqueryBroadcast", "ReusedExchange");
                        check(pruned.rows().size() == 2, query, "it gave " + pruned.rows());
                    },
                    "spark.sql.adaptive.enabled",
                    adaptive);
        }
        sql.spark.sql("drop table sales");
    }

    static void like(Differential sql, long seed) {
        Random random = new Random(seed);
        List<String> letters = List.of("a", "a", "b", "%", "%", "%", "é", "\n");
        String patterns = Stream.generate(() -> "t like '"
                        + random.ints(2 + random.nextInt(6), 0, letters.size())
                                .mapToObj(letters::get)
                                .collect(Collectors.joining())
                        + "'")
                .limit(60)
                .collect(Collectors.joining(", "));
        // Some values are not valid UTF-8.
        String values =
                "(select if(id = 0, null, string(unhex(replace(replace(replace(replace(replace(conv(id, 10, 5), '4', 'C3'), '2', 'C3A9'), '0', 'x'), '1', '61'), 'x', if(id % 7 = 0, '0A', '62'))))) t from range(0, 900, 1, 2) distribute by id)";
        sql.sameRows(
                "select hex(t), t like '%a_%b%', t like '%a/%b%' escape '/', " + patterns + " from " + values, LIKE);
        sql.sameRows("select hex(t) from " + values + " where t not like '%a%ba%'", LIKE);
    }

    static void plansShow(Differential sql) {
        String query = "select k, total * 2.5 from " + TOTALS + " order by k";
        sql.with(
                () -> {
                    Differential.Outcome ran = sql.sameOrder(query, SORT, AGGREGATE, RANGES);
                    check(
                            ran.metric(SORT, "numOutputRows") == 100 && ran.metric(SORT, "peakMemory") > 0,
                            query,
                            "the sort has no metrics");
                    check(
                            ran.metric(RANGES, "shuffleRecordsWritten") == 100
                                    && ran.metric(RANGES, "recordsRead") == 100,
                            query,
                            "the exchange has no metrics");
                    check(
                            ran.plan().toJSON().contains("ChagresSortExec"),
                            query,
                            "its JSON is " + ran.plan().toJSON());
                    String formatted = sql.run("explain formatted " + query, true, true)
                            .rows()
                            .get(0);
                    check(
                            Pattern.compile("\\(\\d+\\) ChagresHashAggregate \\[codegen id : \\d]\nInput")
                                    .matcher(formatted)
                                    .find(),
                            query,
                            formatted);
                },
                "spark.sql.adaptive.enabled",
                "false");
    }
}
