package io.chagres.shuffle.internal.resource;

import io.chagres.shuffle.internal.format.BlockFormat;
import io.chagres.shuffle.internal.report.Counters;
import io.chagres.spark.internal.SparkOptions;
import java.nio.file.Path;
import java.util.function.Supplier;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;

/**
 * What a writer, reader or sorter gets from its executor.
 *
 * @param counters those of one task in one shuffle
 * @param temporaryFiles names a new file in Spark's local folders
 * @param blocks the format of map output, and of the spills of writers and sorters, as in Spark
 * @param tableSpills the format of what a reducer spills while it groups or combines, as in Spark
 * @param spillRecords how many records in memory force a spill
 * @param spillBytes how many bytes of records in a sorter force a spill
 */
public record Resources(
        OffHeap offHeap,
        SpillTracer tracer,
        Counters counters,
        Supplier<Path> temporaryFiles,
        BlockFormat blocks,
        BlockFormat tableSpills,
        long spillRecords,
        long spillBytes) {
    /** As an executor's settings ask. */
    public static Resources of(SparkEnv env, OffHeap offHeap, SpillTracer tracer) {
        SparkConf conf = env.conf();
        return new Resources(
                offHeap,
                tracer,
                new Counters(),
                () -> env.blockManager()
                        .diskBlockManager()
                        .createTempLocalBlock()
                        ._2()
                        .toPath(),
                new BlockFormat(conf, "spark.shuffle.compress", env.serializerManager()),
                new BlockFormat(conf, "spark.shuffle.spill.compress", env.serializerManager()),
                SparkOptions.number(conf, "spark.shuffle.spill.numElementsForceSpillThreshold", Long.MAX_VALUE),
                conf.getSizeAsBytes("spark.shuffle.spill.maxSizeInBytesForSpillThreshold", Long.MAX_VALUE));
    }

    public Resources countingIn(Counters task) {
        return new Resources(offHeap, tracer, task, temporaryFiles, blocks, tableSpills, spillRecords, spillBytes);
    }
}
