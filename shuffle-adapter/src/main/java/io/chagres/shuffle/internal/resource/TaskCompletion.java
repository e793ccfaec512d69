package io.chagres.shuffle.internal.resource;

import io.chagres.shuffle.internal.spark.Scala;
import java.io.Closeable;
import java.io.IOException;
import org.apache.spark.TaskContext;
import org.apache.spark.util.TaskCompletionListener;

/** Frees what a task holds when it ends, however it ends. */
public final class TaskCompletion {
    private TaskCompletion() {}

    /** The task keeps the resource until then, and nothing else of its caller's. */
    public static <T extends Closeable> T closes(TaskContext context, T resource) {
        context.addTaskCompletionListener((TaskCompletionListener) ended -> {
            try {
                resource.close();
            } catch (IOException e) {
                throw Scala.undeclared(e);
            }
        });
        return resource;
    }
}
