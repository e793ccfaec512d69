package io.chagres.tests.shuffle;

import io.chagres.examples.cluster.Driver;
import io.chagres.examples.compare.Workloads;
import io.chagres.shuffle.ChagresShuffleManager;
import io.chagres.tests.support.Jobs;
import io.chagres.tests.support.SeededJobs;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.TreeMap;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

/**
 * Runs jobs through Chagres and through stock Spark on one line: a few, or with the argument "all" every differential
 * job. Their digests are reported after "ours " and "stock ". It is Java 17 source.
 */
public final class LineDriver {
    private LineDriver() {}

    public static void main(String[] arguments) throws IOException {
        Driver.run(() -> {
            boolean all = arguments[0].equals("all");
            Map<String, String> report = new TreeMap<>();
            try (JavaSparkContext spark = Driver.start(Jobs.configure(Driver.withChagres()))) {
                run(spark, all).forEach((job, digest) -> report.put("ours " + job, digest));
                Driver.counters(spark).forEach((name, count) -> report.put(name, count.toString()));
                report.put("versions", Driver.versions(spark));
                report.put("application", spark.sc().applicationId());
                report.put("report", report());
                if (spark.sc().uiWebUrl().isDefined()) {
                    report.put("tab", get(spark.sc().uiWebUrl().get() + "/chagres/"));
                }
            }
            try (JavaSparkContext spark = new JavaSparkContext(Jobs.local().set("spark.eventLog.enabled", "false"))) {
                run(spark, all).forEach((job, digest) -> report.put("stock " + job, digest));
            }
            return report;
        });
    }

    private static Map<String, String> run(JavaSparkContext spark, boolean all) {
        Map<String, String> digests = new TreeMap<>();
        if (all) {
            digests.putAll(Jobs.runAll(spark));
            digests.putAll(SeededJobs.runAll(spark));
        }
        SparkSession session = SparkSession.builder().getOrCreate();
        spark.setJobDescription("<b>orders</b>");
        digests.put("TeraSort", Workloads.teraSort(session, 50_000, 4));
        digests.put("SQL sort", Workloads.sqlSort(session, 50_000, 4));
        digests.put(
                "SQL count",
                session.sql("SELECT id % 7, count(*) FROM range(0, 999, 1, 2) GROUP BY 1").collectAsList().stream()
                        .map(Object::toString)
                        .sorted()
                        .toList()
                        .toString());
        digests.put(
                "word count",
                Jobs.anyOrder(Jobs.pairs(spark, 20_000, (random, i) -> new Tuple2<>("w" + random.nextInt(3000), 1L))
                        .reduceByKey(Long::sum, 3)));
        return digests;
    }

    @SuppressWarnings("deprecation") // Its replacement is only in Spark 4.3.
    static String report() {
        return ((ChagresShuffleManager) SparkEnv.get().shuffleManager()).report();
    }

    public static String get(String url) throws IOException {
        try (InputStream in = URI.create(url).toURL().openStream()) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8);
        }
    }
}
