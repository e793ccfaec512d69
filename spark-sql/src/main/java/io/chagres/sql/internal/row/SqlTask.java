package io.chagres.sql.internal.row;

import io.chagres.shuffle.internal.report.Counters;
import io.chagres.shuffle.internal.resource.DirectBuffers;
import io.chagres.shuffle.internal.resource.OffHeap;
import io.chagres.shuffle.internal.resource.Resources;
import io.chagres.shuffle.internal.resource.SpillTracer;
import io.chagres.shuffle.internal.resource.Spiller;
import java.lang.ref.WeakReference;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.memory.TaskMemoryManager;
import org.jspecify.annotations.Nullable;

/** The running task, with its executor's memory and disk. */
public record SqlTask(TaskContext context, Resources resources) {
    private static final OffHeap OFF_HEAP = new DirectBuffers();

    /** Making the resources reads settings and builds codecs. The reference is weak, so that a stopped Spark is not kept. */
    private static volatile WeakReference<@Nullable Shared> latest = new WeakReference<>(null);

    private record Shared(SparkEnv env, Resources resources) {}

    public static SqlTask current() {
        SparkEnv env = SparkEnv.get();
        Shared shared = latest.get();
        if (shared == null || !shared.env.equals(env)) {
            shared = new Shared(env, Resources.of(env, OFF_HEAP, SpillTracer.NONE));
            latest = new WeakReference<>(shared);
        }
        return new SqlTask(TaskContext.get(), shared.resources.countingIn(new Counters()));
    }

    public TaskMemoryManager memory() {
        return context.taskMemoryManager();
    }

    public Spiller newSpiller() {
        return new Spiller(resources, context.taskMetrics(), resources.tableSpills());
    }
}
