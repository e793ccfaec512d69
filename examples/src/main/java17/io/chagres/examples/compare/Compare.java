package io.chagres.examples.compare;

import io.chagres.examples.terasort.Gensort;
import io.chagres.examples.terasort.TeraSort;
import java.io.IOException;
import java.util.Arrays;
import java.util.Locale;
import java.util.function.LongFunction;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.SparkSession;

/**
 * Runs each job by turns with Chagres on and off, on the same executors, and prints the medians. Its arguments, both
 * optional: gigabytes for each job (1), and timed runs (3).
 */
public final class Compare {
    private static final String MANAGER = "io.chagres.shuffle.ChagresShuffleManager";
    private static final String OPERATORS = "io.chagres.sql.ChagresSqlExtensions";
    private static final String SWITCH = "spark.chagres.enabled";

    private final SparkSession spark;
    private final long records;
    private final int runs;

    private Compare(SparkSession spark, long records, int runs) {
        this.spark = spark;
        this.records = records;
        this.runs = runs;
    }

    public static void main(String[] arguments) throws IOException {
        double gigabytes = arguments.length > 0 ? number(arguments[0]) : 1;
        double runs = arguments.length > 1 ? number(arguments[1]) : 3;
        if (arguments.length > 2 || !(gigabytes >= 0.001 && gigabytes <= 1e6) || runs < 1 || runs != (int) runs) {
            throw new IllegalArgumentException(
                    "the arguments are [GIGABYTES [RUNS]], from 0.001 and from 1, but they were "
                            + String.join(" ", arguments));
        }
        SparkConf conf = TeraSort.configure(new SparkConf())
                .setAppName("Chagres against stock Spark")
                .set("spark.shuffle.manager", MANAGER);
        conf.set("spark.sql.extensions", withOperators(conf));
        try (SparkSession spark = SparkSession.builder().config(conf).getOrCreate()) {
            new Compare(spark, Math.round(gigabytes * 1e9 / Gensort.RECORD), (int) runs).run();
        }
    }

    /** The extensions that a configuration names, and ours. */
    public static String withOperators(SparkConf conf) {
        String others = conf.get("spark.sql.extensions", "");
        return others.contains(OPERATORS) ? others : others + "," + OPERATORS;
    }

    private static double number(String text) {
        return text.matches("\\d+(\\.\\d+)?") ? Double.parseDouble(text) : Double.NaN;
    }

    private void run() {
        String table = String.format("%-26s %9s %9s %8s%n", "job", "stock", "Chagres", "speedup")
                + compare("TeraSort", count -> Workloads.teraSort(spark, count, parts(count)))
                + compare("SQL repartition and sort", count -> Workloads.sqlSort(spark, count, parts(count)))
                + compare("SQL join and aggregate", count -> Workloads.sqlJoin(spark, count, parts(count)));
        System.out.print(table);
    }

    private int parts(long count) {
        return Math.max(TeraSort.parts(count), 2 * spark.sparkContext().defaultParallelism());
    }

    private String compare(String name, LongFunction<String> job) {
        double[] stock = new double[runs + 1];
        double[] ours = new double[runs + 1];
        for (int run = 0; run <= runs; run++) {
            long count = run == 0 ? records / 4 : records; // The first warms up.
            String expected = time(false, job, count, stock, run);
            if (!time(true, job, count, ours, run).equals(expected)) {
                throw new IllegalStateException(name + " gave another result with Chagres than without");
            }
        }
        return String.format(
                Locale.ROOT,
                "%-26s %7.1f s %7.1f s %7.2fx%n",
                name,
                median(stock),
                median(ours),
                median(stock) / median(ours));
    }

    private String time(boolean chagres, LongFunction<String> job, long count, double[] seconds, int run) {
        spark.sparkContext().setLocalProperty(SWITCH, Boolean.toString(chagres));
        spark.conf().set("spark.chagres.sql.enabled", chagres);
        System.gc(); // Spark deletes the last run's files once the driver has collected its shuffles.
        long began = System.nanoTime();
        String digest = job.apply(count);
        seconds[run] = (System.nanoTime() - began) / 1e9;
        return digest;
    }

    private double median(double[] seconds) {
        return Arrays.stream(seconds, 1, runs + 1).sorted().toArray()[runs / 2];
    }
}
