package io.chagres.shuffle.internal.report;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.spark.SparkContext;
import org.apache.spark.executor.TaskMetrics;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerStageCompleted;
import org.apache.spark.scheduler.SparkListenerStageSubmitted;
import org.apache.spark.scheduler.StageInfo;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import scala.Option;

/**
 * Moves the counts of each stage that ends into the report, and finished shuffles into the event log. It listens on
 * the event log's own queue and writes there directly: an event posted after the last stage could come too late.
 */
public final class Recorder extends SparkListener {
    private static final int LONGEST_NAME = 200;
    private static final String PART = "its report";

    private final SparkContext spark;
    private final Report report;
    private final CountersAccumulator accumulator = new CountersAccumulator();

    /** The local properties of each running stage's job. */
    private final Map<Integer, Properties> jobs = new HashMap<>();

    private Recorder(SparkContext spark, Report report) {
        this.spark = spark;
        this.report = report;
    }

    public static Recorder start(SparkContext spark, Report report) {
        Recorder recorder = new Recorder(spark, report);
        // Failed tasks count too, as they do in a stage's task time.
        recorder.accumulator.register(spark, Option.empty(), true);
        BestEffort.run(PART, () -> spark.listenerBus().addToEventLogQueue(recorder));
        return recorder;
    }

    /** Returns what the shuffle's tasks are to count in. */
    public CountersAccumulator register(int shuffle, @Nullable String whyStock) {
        report.register(shuffle, whyStock);
        return accumulator;
    }

    /** Waits, up to 10 seconds, until the stages that have ended are in the report. */
    public void catchUp() {
        try {
            spark.listenerBus().waitUntilEmpty();
        } catch (TimeoutException e) {
            LoggerFactory.getLogger(Report.LOGGER)
                    .warn("Spark's listeners are behind, so the latest stages are missing");
        }
    }

    @Override
    public void onStageSubmitted(SparkListenerStageSubmitted event) {
        BestEffort.run(PART, () -> jobs.put(event.stageInfo().stageId(), event.properties()));
    }

    @Override
    public void onStageCompleted(SparkListenerStageCompleted event) {
        BestEffort.run(PART, () -> record(event.stageInfo()));
    }

    private String name(StageInfo stage, Properties job) {
        String name = shortened(job.getProperty("spark.job.description", stage.name()));
        String query = job.getProperty("spark.sql.execution.id");
        if (query == null || stage.shuffleDepId().isEmpty()) {
            return name;
        }
        String sqlName = BestEffort.get("the names of SQL's exchanges", () -> {
            String description = SqlNames.description(spark, Long.parseLong(query));
            String exchange = SqlNames.exchange(spark, Long.parseLong(query), stage);
            return (description == null ? name : shortened(description)) + ", query " + query
                    + (exchange == null ? "" : ": " + shortened(exchange));
        });
        return Objects.requireNonNullElse(sqlName, name);
    }

    private static String shortened(String text) {
        return text.substring(0, Math.min(text.length(), LONGEST_NAME));
    }

    private void record(StageInfo stage) {
        Map<Integer, Counters> byShuffle = accumulator.take(stage.stageId());
        String name = name(stage, Objects.requireNonNullElseGet(jobs.remove(stage.stageId()), Properties::new));
        TaskMetrics metrics = stage.taskMetrics();
        if (metrics == null) {
            return;
        }
        if (stage.shuffleDepId().isDefined()
                && report.isStock((Integer) stage.shuffleDepId().get())) {
            Counters bySpark = new Counters();
            bySpark.add(Counter.WRITTEN_BYTES, metrics.shuffleWriteMetrics().bytesWritten());
            bySpark.add(Counter.WRITE_NANOS, metrics.shuffleWriteMetrics().writeTime());
            byShuffle.put((Integer) stage.shuffleDepId().get(), bySpark);
        }
        long taskNanos = TimeUnit.MILLISECONDS.toNanos(metrics.executorRunTime());
        for (ShuffleReport finished : report.addStage(name, taskNanos, byShuffle)) {
            if (spark.eventLogger().isDefined()) {
                spark.eventLogger().get().onOtherEvent(new ShuffleEvent(finished));
                spark.eventLogger().get().onOtherEvent(HistoryEvent.of(finished, report));
            }
        }
    }
}
