package io.chagres.memory.internal.limits;

import io.chagres.memory.internal.Log;
import io.chagres.memory.internal.Sizes;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The memory that Spark asked its cluster manager for, for this executor. YARN enforces it by polling the
 * resident size, so no file of the kernel shows it. It is here because both Spark modules need it, and it uses none of Spark's classes.
 *
 * @param countsFiles whether mapped files count while they are resident, as they do for YARN
 */
public record SparkContainer(long bytes, boolean countsFiles) {
    /**
     * Adds the container to the limits of this process, if it has one.
     *
     * @param conf gives the value of a setting, or else its second argument
     */
    public static void declare(String executorId, BinaryOperator<String> conf) {
        ProcessLimits.OF_THIS_PROCESS.runsIn(of(executorId, conf, System.getProperty("sun.java.command", "")));
    }

    public static @Nullable SparkContainer of(String executorId, BinaryOperator<String> conf, String command) {
        String master = conf.apply("spark.master", "");
        String given = conf.apply("spark.executor.memoryOverhead", "");
        boolean contained = master.equals("yarn") || master.startsWith("k8s:") || !given.isEmpty();
        // An executor of another resource profile has sizes that these settings do not tell.
        if (executorId.equals("driver") || !contained || command.matches("(?s).*--resourceProfileId [1-9].*")) {
            return null;
        }
        try {

            long offHeap = Boolean.parseBoolean(
                            conf.apply("spark.memory.offHeap.enabled", "").strip())
                    ? Sizes.parse("spark.memory.offHeap.size", conf.apply("spark.memory.offHeap.size", "0"))
                    : 0;
            return new SparkContainer(heap(conf) + overhead(conf) + offHeap, master.equals("yarn"));
        } catch (IllegalArgumentException e) {
            Log.warn("the executor's memory limit is unknown, so nothing warns of it: " + e.getMessage());
            return null;
        }
    }

    /** The bytes that an executor may use beside its heap and Spark's own off-heap memory. */
    public static long overhead(BinaryOperator<String> conf) {
        String given = conf.apply("spark.executor.memoryOverhead", "");
        if (!given.isEmpty()) {
            return mebibytes(given);
        }
        double factor = Double.parseDouble(conf.apply(
                "spark.executor.memoryOverheadFactor", conf.apply("spark.kubernetes.memoryOverheadFactor", "0.1")));
        long least = mebibytes(conf.apply("spark.executor.minMemoryOverhead", "384m"));
        return Math.max(least, (long) ((heap(conf) >> 20) * factor) << 20);
    }

    private static long heap(BinaryOperator<String> conf) {
        return mebibytes(conf.apply("spark.executor.memory", "1g"));
    }

    private static long mebibytes(String size) {
        return Sizes.parse("a memory setting of Spark", size.strip().matches("\\d+") ? size.strip() + "m" : size);
    }

    /** Not certain: YARN rounds containers up and may not check them, and a standalone worker never does. */
    Ceiling ceiling(long resident) {
        return new Ceiling(
                "Spark's container (executor memory and overhead)",
                bytes,
                resident,
                false,
                "raise spark.executor.memoryOverhead");
    }
}
