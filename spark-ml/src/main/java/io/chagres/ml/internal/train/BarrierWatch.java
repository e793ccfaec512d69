package io.chagres.ml.internal.train;

import java.util.concurrent.TimeoutException;
import org.apache.spark.FetchFailed;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskFailedReason;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerStageCompleted;
import org.apache.spark.scheduler.SparkListenerStageSubmitted;
import org.apache.spark.scheduler.SparkListenerTaskEnd;

/**
 * Tells whether a job failed because it lost a task of its barrier stage. Spark does not run such a stage again, and its
 * exception has no type or code that sets this apart from other failures. So this follows the scheduler's events.
 */
final class BarrierWatch extends SparkListener implements AutoCloseable {
    /** A queue of its own, so that a slow listener of the user's cannot make Spark drop these events. */
    private static final String QUEUE = "chagres";

    private static final long PATIENCE_MILLIS = 10_000;

    private final SparkContext spark;
    private final int rdd;
    private int runningStage = -1;
    private volatile boolean lostTask;

    /** Watches the stage that computes the RDD with this id. */
    BarrierWatch(SparkContext spark, int rdd) {
        this.spark = spark;
        this.rdd = rdd;
        spark.listenerBus().addToQueue(this, QUEUE);
    }

    @Override
    public void onStageSubmitted(SparkListenerStageSubmitted event) {
        if (event.stageInfo().rddInfos().exists(info -> info.id() == rdd)) {
            runningStage = event.stageInfo().stageId();
        }
    }

    /** Spark retries a failed fetch itself. When a job is cancelled, its stage completes before its tasks end. */
    @Override
    public void onTaskEnd(SparkListenerTaskEnd event) {
        if (event.stageId() == runningStage
                && event.reason() instanceof TaskFailedReason
                && !(event.reason() instanceof FetchFailed)) {
            lostTask = true;
        }
    }

    @Override
    public void onStageCompleted(SparkListenerStageCompleted event) {
        if (event.stageInfo().stageId() == runningStage) {
            runningStage = -1;
        }
    }

    /** Call it once the job has failed. Spark posts a task's end before it fails the job, so the event is on its way. */
    boolean lostTask() {
        try {
            if (!lostTask && !spark.isStopped()) {
                spark.listenerBus().waitUntilEmpty(PATIENCE_MILLIS);
            }
        } catch (TimeoutException _) {
            // Another listener is slow. Ours has had ample time.
        }
        return lostTask;
    }

    @Override
    public void close() {
        spark.removeSparkListener(this);
    }
}
