package io.chagres.sql.internal.row;

import io.chagres.shuffle.internal.resource.DirectBuffers;
import io.chagres.shuffle.internal.resource.OffHeap;
import io.chagres.shuffle.internal.resource.Resources;
import io.chagres.shuffle.internal.resource.SpillTracer;
import io.chagres.shuffle.internal.resource.Spiller;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.memory.TaskMemoryManager;

/** The running task, with its executor's memory and disk. */
public record SqlTask(TaskContext context, Resources resources) {
    private static final OffHeap OFF_HEAP = new DirectBuffers();

    public static SqlTask current() {
        return new SqlTask(TaskContext.get(), Resources.of(SparkEnv.get(), OFF_HEAP, SpillTracer.NONE));
    }

    public TaskMemoryManager memory() {
        return context.taskMemoryManager();
    }

    public Spiller newSpiller() {
        return new Spiller(resources, context.taskMetrics(), resources.tableSpills());
    }
}
