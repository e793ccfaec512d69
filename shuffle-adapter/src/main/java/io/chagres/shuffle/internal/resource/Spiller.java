package io.chagres.shuffle.internal.resource;

import io.chagres.shuffle.internal.format.BlockFormat;
import io.chagres.shuffle.internal.format.BlockInput;
import io.chagres.shuffle.internal.format.BlockOutput;
import io.chagres.shuffle.internal.report.Counter;
import java.io.IOException;
import java.util.function.LongConsumer;
import org.apache.spark.executor.TaskMetrics;

/** Makes the spills of one writer, sorter or table, and counts them. For one thread at a time. */
public final class Spiller {
    private final Resources resources;
    private final TaskMetrics metrics;
    private final BlockFormat format;

    /** Spark names the thread after the task; another thread may spill. */
    private final String task = Thread.currentThread().getName();

    private long spilledMemory;

    /** Writes blocks into spill files. */
    public interface Content {
        void writeTo(BlockOutput out) throws IOException;
    }

    public Spiller(Resources resources, TaskMetrics metrics, BlockFormat format) {
        this.resources = resources;
        this.metrics = metrics;
        this.format = format;
    }

    public BlockFormat format() {
        return format;
    }

    public SpillFile newFile() {
        return new SpillFile(resources.temporaryFiles());
    }

    /** For reading what was spilled. */
    public BlockInput newInput() {
        return new BlockInput(format);
    }

    /** Writes one spill. {@code memoryBytes} is what it took in memory, for the metrics. */
    public void spill(long memoryBytes, Content content) throws IOException {
        LongConsumer event = resources.tracer().begin(memoryBytes, task);
        long began = System.nanoTime();
        try (BlockOutput out = new BlockOutput(format)) {
            content.writeTo(out);
            out.flush();
            spilledMemory += memoryBytes;
            metrics.incMemoryBytesSpilled(memoryBytes);
            metrics.incDiskBytesSpilled(out.position());
            resources.counters().add(Counter.SPILLED_BYTES, out.position());
            resources.counters().add(Counter.SPILL_NANOS, System.nanoTime() - began);
            event.accept(out.position());
        }
    }

    /** What its spills took in memory. */
    public long spilledMemory() {
        return spilledMemory;
    }

    /** Adds a task's peak to Spark's metrics. */
    public void countPeak(long bytes) {
        metrics.incPeakExecutionMemory(bytes);
    }
}
