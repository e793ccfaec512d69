package io.chagres.ml.internal.train;

import io.chagres.memory.internal.limits.SparkContainer;
import io.chagres.spark.internal.Settings;
import io.chagres.spark.internal.SparkOptions;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;

/** Decides on the driver how many ranks train and how much memory each may use, from the cluster's task slots. */
final class RankPlanner {
    /** With fewer, the all-reduce costs more than the rank saves. */
    private static final int MIN_ROWS_PER_RANK = 64;

    private RankPlanner() {}

    /** One task's share of a quarter of the executor's memory overhead. */
    static long rowMemory(SparkContext spark) {
        long overhead = SparkContainer.overhead(spark.getConf()::get);
        int executors = Math.max(1, spark.statusTracker().getExecutorInfos().length - 1);
        return overhead / 4 / Math.max(1, slots(spark) / executors);
    }

    /** How many ranks train, once Spark is able to run them all at once. Zero asks for the automatic choice. */
    static int ranks(SparkContext spark, int asked, int batchSize) {
        SparkConf conf = spark.getConf();
        String obstacle = SparkOptions.flag(conf, "spark.dynamicAllocation.enabled", false) && !spark.isLocal()
                ? "spark.dynamicAllocation.enabled is set, and Spark runs no barrier stage then"
                : Settings.whyNoTransport(conf);
        if (asked == 0) {
            return obstacle != null ? 1 : Math.max(1, Math.min(slots(spark), batchSize / MIN_ROWS_PER_RANK));
        }
        if (asked > 1 && obstacle != null) {
            throw new IllegalArgumentException(
                    "fit: cannot train on " + asked + " ranks: " + obstacle + ". Unset that, or call setRanks(1).");
        }
        if (asked > 1) {
            awaitSlots(spark, asked);
        }
        return asked;
    }

    private static void awaitSlots(SparkContext spark, int ranks) {
        String setting = "spark.scheduler.maxRegisteredResourcesWaitingTime";
        Duration patience =
                Duration.ofMillis(spark.isLocal() ? 0 : spark.getConf().getTimeAsMs(setting, "30s"));
        long deadline = System.nanoTime() + patience.toNanos();
        while (slots(spark) < ranks) {
            if (System.nanoTime() - deadline >= 0) {
                throw new IllegalArgumentException("fit: " + ranks + " ranks must run at once, but Spark has "
                        + slots(spark) + " task slots" + (spark.isLocal() ? "" : " after " + setting)
                        + ". Add executor cores, lower spark.task.cpus, or ask for fewer ranks.");
            }
            try {
                TimeUnit.MILLISECONDS.sleep(100);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new IllegalStateException("fit: interrupted while waiting for task slots", e);
            }
        }
    }

    private static int slots(SparkContext spark) {
        return spark.maxNumConcurrentTasks(spark.resourceProfileManager().defaultResourceProfile());
    }
}
