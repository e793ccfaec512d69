package io.chagres.shuffle.internal.resource;

import io.chagres.memory.Budget;
import java.nio.file.Path;
import java.util.function.Supplier;

/**
 * What a writer, reader or sorter gets from its executor.
 *
 * @param offHeapPages is charged for record pages in Spark's off-heap mode; Spark sets their limit
 * @param temporaryFiles names a new file in Spark's local folders
 * @param spillRecords how many records in memory force a spill
 */
public record Resources(
        Buffers buffers,
        Budget offHeapPages,
        Counters counters,
        Supplier<Path> temporaryFiles,
        boolean compress,
        long spillRecords) {}
