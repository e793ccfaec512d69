package io.chagres.tests.sql;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.CommandResultExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;

/**
 * Runs a query with Spark's operators and with ours, in one session, and compares. It needs no test library, so that it
 * also runs inside every Spark line.
 */
final class Differential {
    static final String SORT = "ChagresSort";
    static final String AGGREGATE = "ChagresHashAggregate";
    static final String RANGES = "ChagresRangeExchange";
    static final String DECIMALS = "chagres_decimal";
    static final String LIKE = "chagres_like";
    static final String SWITCH = "spark.chagres.sql.enabled";

    final SparkSession spark;
    private int compared;

    /** The rows as text, or the class of the error. */
    record Outcome(List<String> rows, String error, SparkPlan plan) {
        /** The sum of a metric over the operators with this name. */
        long metric(String operator, String name) {
            return nodes(plan).stream()
                    .filter(node -> node.nodeName().equals(operator))
                    .mapToLong(node -> node.longMetric(name).value())
                    .sum();
        }
    }

    Differential(SparkSession spark) {
        this.spark = spark;
    }

    static SparkConf conf() {
        return new SparkConf()
                .setAppName("sql")
                .setIfMissing("spark.master", "local[2]")
                .set("spark.ui.enabled", "false")
                .set("spark.sql.extensions", "io.chagres.sql.ChagresSqlExtensions")
                .set("spark.sql.datetime.java8API.enabled", "true")
                // Or Spark would hide a fault in our generated code, by running without it.
                .set("spark.sql.codegen.fallback", "false")
                .set("spark.sql.codegen.factoryMode", "CODEGEN_ONLY")
                .set("spark.sql.shuffle.partitions", "3");
    }

    /** How many queries have been compared. */
    int compared() {
        return compared;
    }

    /** The same rows in the same order, with these operators in the final plan. */
    Outcome sameOrder(String query, String... operators) {
        return compare(query, query, true, operators);
    }

    Outcome sameRows(String query, String... operators) {
        return compare(query, query, false, operators);
    }

    Outcome compare(String ourQuery, String stockQuery, boolean inOrder, String... operators) {
        Outcome stock = run(stockQuery, false, inOrder);
        Outcome ours = run(ourQuery, true, inOrder);
        compared++;
        check(
                ours.error.equals(stock.error),
                ourQuery,
                "it ended with '" + ours.error + "', and Spark with '" + stock.error + "'");
        check(
                ours.rows.size() == stock.rows.size(),
                ourQuery,
                ours.rows.size() + " rows for Spark's " + stock.rows.size());
        for (int i = 0; i < stock.rows.size(); i++) {
            if (!ours.rows.get(i).equals(stock.rows.get(i))) {
                check(false, ourQuery, "row " + i + " is " + ours.rows.get(i) + " for Spark's " + stock.rows.get(i));
            }
        }
        check(!text(stock.plan).toLowerCase(Locale.ROOT).contains("chagres"), ourQuery, "the switch is ignored");
        for (String operator : operators) {
            check(text(ours.plan).contains(operator), ourQuery, "no " + operator + " in\n" + ours.plan);
        }
        return ours;
    }

    /** Only errors that come from the data count as an outcome. */
    @SuppressWarnings("deprecation") // The replacement of getErrorClass is not in Spark 3.5.
    Outcome run(String query, boolean ours, boolean inOrder) {
        spark.conf().set(SWITCH, ours);
        Dataset<Row> result = spark.sql(query);
        List<String> rows = new ArrayList<>();
        String error = "";
        try {
            result.collectAsList().forEach(row -> rows.add(text(row)));
        } catch (Exception e) {
            Throwable cause = e;
            while (!(cause instanceof ArithmeticException) && cause.getCause() != null) {
                cause = cause.getCause();
            }
            if (!(cause instanceof ArithmeticException && cause instanceof SparkThrowable known)) {
                throw new AssertionError(query, e);
            }
            error = known.getErrorClass();
        }
        if (!inOrder) {
            Collections.sort(rows);
        }
        return new Outcome(rows, error, result.queryExecution().executedPlan());
    }

    private static String text(Row row) {
        return IntStream.range(0, row.size())
                .mapToObj(i -> row.get(i) instanceof byte[] bytes
                        ? HexFormat.of().formatHex(bytes)
                        : String.valueOf(row.get(i)))
                .collect(Collectors.joining(" | "));
    }

    private static String text(SparkPlan plan) {
        return nodes(plan).stream()
                .map(node -> node.simpleString(Integer.MAX_VALUE).replaceAll("Location: .*", ""))
                .collect(Collectors.joining("\n"));
    }

    /** Those of the plan that ran, with its stages and subqueries. */
    static List<SparkPlan> nodes(SparkPlan plan) {
        List<SparkPlan> nodes = new ArrayList<>(List.of(plan));
        if (plan instanceof AdaptiveSparkPlanExec adaptive) {
            nodes.addAll(nodes(adaptive.executedPlan()));
        } else if (plan instanceof QueryStageExec stage) {
            nodes.addAll(nodes(stage.plan()));
        } else if (plan instanceof CommandResultExec command) {
            nodes.addAll(nodes(command.commandPhysicalPlan()));
        }
        plan.children().foreach(child -> nodes.addAll(nodes(child)));
        plan.subqueries().foreach(subquery -> nodes.addAll(nodes(subquery)));
        return nodes;
    }

    /** Runs a body with session settings, given as keys and values. */
    void with(Runnable body, String... settings) {
        Map<String, String> before = new HashMap<>();
        for (int i = 0; i < settings.length; i += 2) {
            before.put(settings[i], spark.conf().get(settings[i]));
            spark.conf().set(settings[i], settings[i + 1]);
        }
        try {
            body.run();
        } finally {
            before.forEach(spark.conf()::set);
        }
    }

    static void check(boolean holds, String query, String otherwise) {
        if (!holds) {
            throw new AssertionError(query + ": " + otherwise);
        }
    }
}
