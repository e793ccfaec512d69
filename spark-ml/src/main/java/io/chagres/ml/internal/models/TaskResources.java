package io.chagres.ml.internal.models;

import io.chagres.memory.internal.limits.SparkContainer;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;

/** The cores and the memory that Spark has given to the running task. */
public final class TaskResources {
    private TaskResources() {}

    @SuppressWarnings("deprecation") // Its replacement is not in Spark 4.2.
    public static int cpus(TaskContext task) {
        return Math.max(1, task.cpus());
    }

    /** Adds this executor's container to the limits that Chagres watches. */
    public static void declareContainer() {
        SparkEnv env = SparkEnv.get();
        SparkContainer.declare(env.executorId(), env.conf()::get);
    }
}
