package io.chagres.tests.sql;

import io.chagres.examples.cluster.Driver;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.spark.executor.TaskMetrics;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerStageCompleted;
import org.apache.spark.sql.SparkSession;

/** Sorts and aggregates 5 GB, with Spark's operators and with ours, and reports each result and the bytes that went to disk. */
public final class LargeSqlDriver extends SparkListener {
    private static final String ROWS =
            "(select xxhash64(id % 36000000) k, id, concat('https://shop.example/catalog/', hex(xxhash64(id % 36000000, 1)), repeat('.', 50)) url"
                    + " from range(0, 40000000, 1, 8))";

    private final AtomicLong disk = new AtomicLong();

    private LargeSqlDriver() {}

    public static void main(String[] arguments) throws IOException {
        Driver.run(new LargeSqlDriver()::run);
    }

    private Map<String, String> run() throws IOException, TimeoutException {
        Map<String, String> queries = Map.of(
                "sort",
                        "select bit_xor(hash(*)) from (select *, lag(id) over (partition by k % 8 order by url, id) from "
                                + ROWS + ")",
                "aggregation",
                        "select bit_xor(hash(*)) from (select url, count(*), max(id) from " + ROWS + " group by url)");
        Map<String, String> report = new HashMap<>();
        try (SparkSession spark =
                SparkSession.builder().config(Differential.conf()).getOrCreate()) {
            spark.sparkContext().addSparkListener(this);
            for (Map.Entry<String, String> query : queries.entrySet()) {
                for (boolean ours : List.of(false, true)) {
                    Differential.Outcome outcome = new Differential(spark).run(query.getValue(), ours, true);
                    spark.sparkContext().listenerBus().waitUntilEmpty();
                    long spilled = outcome.metric(Differential.SORT, "spillSize")
                            + outcome.metric(Differential.AGGREGATE, "spillSize");
                    Differential.check(ours == (spilled > 1e9), query.getKey(), "our operators spilled " + spilled);
                    report.put(query.getKey() + " " + ours, outcome.rows().toString());
                    report.put(query.getKey() + " disk " + ours, Long.toString(disk.getAndSet(0)));
                }
            }
        }
        return report;
    }

    @Override
    public void onStageCompleted(SparkListenerStageCompleted event) {
        TaskMetrics metrics = event.stageInfo().taskMetrics();
        disk.addAndGet(
                metrics.diskBytesSpilled() + metrics.shuffleWriteMetrics().bytesWritten());
    }
}
