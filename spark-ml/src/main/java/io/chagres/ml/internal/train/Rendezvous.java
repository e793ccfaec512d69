package io.chagres.ml.internal.train;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;

/**
 * Where the ranks of a barrier stage learn each other's addresses, on the driver. Spark's own {@code allGather} sleeps a whole
 * second before it looks for its answer, which is more than a small fit takes. Any thread may call.
 */
final class Rendezvous {
    private static final long LONGEST_PAUSE_MILLIS = 200;

    /** By the attempt of the stage, so that no rank gets the address of one that was lost. Those not yet known are empty. */
    private final Map<String, String[]> addresses = new HashMap<>();

    /** On the driver: notes a rank's address, and gives those of all ranks, or none while any is missing. */
    synchronized String[] answer(String[] question) {
        String[] all = addresses.computeIfAbsent(question[0], _ -> {
            String[] unknown = new String[Integer.parseInt(question[1])];
            Arrays.fill(unknown, "");
            return unknown;
        });
        all[Integer.parseInt(question[2])] = question[3];
        return Arrays.asList(all).contains("") ? new String[0] : all.clone();
    }

    /**
     * In a task: waits for the addresses of all ranks, in their order. Spark kills it if another task of the stage fails.
     *
     * @param driver has {@link #answer} called
     */
    static List<String> meet(String address, Function<String[], String[]> driver) throws IOException {
        TaskContext task = TaskContext.get();
        String[] question = {
            task.stageId() + "." + task.stageAttemptNumber(),
            Integer.toString(task.numPartitions()),
            Integer.toString(task.partitionId()),
            address
        };
        String setting = "spark.barrier.sync.timeout";
        long patience = TimeUnit.SECONDS.toNanos(SparkEnv.get().conf().getTimeAsSeconds(setting, "365d"));
        long began = System.nanoTime();
        for (long pause = 2; ; pause = Math.min(pause + pause / 2, LONGEST_PAUSE_MILLIS)) {
            String[] all = driver.apply(question);
            if (all.length > 0) {
                return List.of(all);
            }
            task.killTaskIfInterrupted();
            if (System.nanoTime() - began > patience) {
                throw new IOException("not all of them started within " + setting);
            }
            try {
                TimeUnit.MILLISECONDS.sleep(pause);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException("interrupted while waiting for the other ranks");
            }
        }
    }
}
