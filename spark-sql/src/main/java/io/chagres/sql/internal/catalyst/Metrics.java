package io.chagres.sql.internal.catalyst;

import java.io.Serializable;
import java.util.concurrent.TimeUnit;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.execution.metric.SQLMetrics$;

/** An operator's figures in the SQL tab, under the names that Spark's operators use. */
public record Metrics(Kind kind, SQLMetric rows, SQLMetric millis, SQLMetric peakMemory, SQLMetric spilled)
        implements Serializable {
    /** Decides which figures an operator shows. */
    public enum Kind {
        SORT,
        AGGREGATION,
        /** It holds no rows, and so only counts them. */
        STREAMING
    }

    static Metrics register(SparkContext spark, Kind kind) {
        SQLMetrics$ make = SQLMetrics$.MODULE$;
        return new Metrics(
                kind,
                make.createMetric(spark, "number of output rows"),
                make.createTimingMetric(spark, kind == Kind.SORT ? "sort time" : "time in aggregation build", -1),
                make.createSizeMetric(spark, "peak memory", -1),
                make.createSizeMetric(spark, "spill size", -1));
    }

    scala.collection.immutable.Map<String, SQLMetric> byName() {
        if (kind == Kind.STREAMING) {
            return new scala.collection.immutable.Map.Map1<>("numOutputRows", rows);
        }
        return new scala.collection.immutable.Map.Map4<>(
                "numOutputRows",
                rows,
                kind == Kind.SORT ? "sortTime" : "aggTime",
                millis,
                "peakMemory",
                peakMemory,
                "spillSize",
                spilled);
    }

    /** What an operator did in one partition. */
    public void add(long nanos, long peakBytes, long spilledBytes) {
        millis.add(TimeUnit.NANOSECONDS.toMillis(nanos));
        peakMemory.add(peakBytes);
        spilled.add(spilledBytes);
    }
}
