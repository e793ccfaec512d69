package io.chagres.examples.compare;

import io.chagres.examples.cluster.Driver;
import io.chagres.examples.terasort.Gensort;
import io.chagres.examples.terasort.Progress;
import io.chagres.examples.terasort.Summary;
import io.chagres.examples.terasort.TeraSort;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;

/**
 * A driver that times TeraSort and a SQL join through Chagres and then through stock Spark, each on new executors and
 * after the same warm-up. Its argument is the number of records.
 */
public final class Comparison {
    private final long records;

    private final Progress progress = new Progress();
    private final Map<String, String> report = new HashMap<>();

    private Comparison(long records) {
        this.records = records;
    }

    public static void main(String[] arguments) throws IOException {
        Driver.run(new Comparison(Long.parseLong(arguments[0]))::run);
    }

    private Map<String, String> run() throws Exception {
        Summary input;
        String digest;
        try (JavaSparkContext spark = start(
                "Chagres", Driver.withChagres().set("spark.sql.extensions", Compare.withOperators(new SparkConf())))) {
            input = TeraSort.summarize(Gensort.generate(spark, records, TeraSort.parts(records)));
            report.put("chagres", time("Chagres", spark, input));
            report.put("transport", Driver.transport(spark));
            report.put("spark", Driver.versions(spark));
            digest = timeSql("Chagres", "chagres sql");
        }
        try (JavaSparkContext spark = start("stock Spark", new SparkConf().set("spark.shuffle.manager", "sort"))) {
            // Repeated so that both sides have run the same code before they are timed.
            TeraSort.summarize(Gensort.generate(spark, records, TeraSort.parts(records)));
            report.put("stock", time("stock Spark", spark, input));
            if (!timeSql("stock Spark", "stock sql").equals(digest)) {
                throw new IllegalStateException("the SQL join gave another result with Chagres than without");
            }
        }
        return report;
    }

    private JavaSparkContext start(String side, SparkConf conf) throws Exception {
        JavaSparkContext spark =
                progress.step(side + ": starting two executors", 0, () -> Driver.start(TeraSort.configure(conf)));
        spark.sc().addSparkListener(progress);
        return spark;
    }

    private String time(String side, JavaSparkContext spark, Summary input) throws Exception {
        sort(side + ": warming up", spark, (records + 3) / 4);
        long began = System.nanoTime();
        Summary output = sort(side + ": sorting", spark, records);
        double seconds = (System.nanoTime() - began) / 1e9;
        output.checkIsSorted(input);
        return Double.toString(seconds);
    }

    /** Reports the time under a key, and returns a digest of the result. The join has half as many rows as the sort. */
    private String timeSql(String side, String key) throws Exception {
        SparkSession session = SparkSession.builder().getOrCreate();
        long rows = Math.max(records / 2, 2);
        progress.step(
                side + ": warming up SQL",
                0,
                () -> Workloads.sqlJoin(session, Math.max(rows / 4, 2), TeraSort.parts(rows)));
        long began = System.nanoTime();
        String digest =
                progress.step(side + ": joining", 0, () -> Workloads.sqlJoin(session, rows, TeraSort.parts(rows)));
        report.put(key, Double.toString((System.nanoTime() - began) / 1e9));
        return digest;
    }

    private Summary sort(String step, JavaSparkContext spark, long count) throws Exception {
        int parts = TeraSort.parts(count);
        JavaPairRDD<byte[], byte[]> input = Gensort.generate(spark, count, parts);
        return progress.step(step, 3 * parts, () -> TeraSort.summarize(TeraSort.sort(input)));
    }
}
