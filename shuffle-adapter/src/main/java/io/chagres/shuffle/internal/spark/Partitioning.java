package io.chagres.shuffle.internal.spark;

import org.apache.spark.Partitioner;
import org.jspecify.annotations.Nullable;

/** Calls a job's partitioner. */
public final class Partitioning {
    private Partitioning() {}

    /** The key's partition, which is checked to be below the number of partitions. */
    public static int checked(Partitioner partitioner, @Nullable Object key, int partitions) {
        int partition = partitioner.getPartition(key);
        if (partition < 0 || partition >= partitions) {
            throw new IllegalArgumentException(partitioner.getClass().getName() + " put a key in partition " + partition
                    + ", but there are " + partitions + " partitions");
        }
        return partition;
    }
}
