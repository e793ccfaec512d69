package io.chagres.sql.internal.catalyst;

import java.io.Serializable;
import java.util.concurrent.TimeUnit;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.execution.metric.SQLMetrics$;

/** An operator's figures in the SQL tab, under the names that Spark's operators use. */
public record Metrics(String timeName, SQLMetric rows, SQLMetric millis, SQLMetric peakMemory, SQLMetric spilled)
        implements Serializable {
    static Metrics register(SparkContext spark, String timeLabel) {
        SQLMetrics$ make = SQLMetrics$.MODULE$;
        return new Metrics(
                timeLabel.startsWith("sort") ? "sortTime" : "aggTime",
                make.createMetric(spark, "number of output rows"),
                make.createTimingMetric(spark, timeLabel, -1),
                make.createSizeMetric(spark, "peak memory", -1),
                make.createSizeMetric(spark, "spill size", -1));
    }

    scala.collection.immutable.Map<String, SQLMetric> byName() {
        return new scala.collection.immutable.Map.Map4<>(
                "numOutputRows", rows, timeName, millis, "peakMemory", peakMemory, "spillSize", spilled);
    }

    /** What an operator did in one partition. */
    public void add(long nanos, long peakBytes, long spilledBytes) {
        millis.add(TimeUnit.NANOSECONDS.toMillis(nanos));
        peakMemory.add(peakBytes);
        spilled.add(spilledBytes);
    }
}
