package io.chagres.shuffle.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.memory.Budget;
import io.chagres.shuffle.internal.foreign.ScopedPages;
import io.chagres.shuffle.internal.format.BlockFormat;
import io.chagres.shuffle.internal.report.Counters;
import io.chagres.shuffle.internal.resource.DirectBuffers;
import io.chagres.shuffle.internal.resource.Resources;
import io.chagres.shuffle.internal.resource.SpillTracer;
import io.chagres.shuffle.internal.resource.Spiller;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.SparkConf;
import org.apache.spark.executor.TaskMetrics;
import org.apache.spark.memory.MemoryConsumer;
import org.apache.spark.memory.TaskMemoryManager;
import org.apache.spark.memory.UnifiedMemoryManager;

/** Spark's real memory manager around one task, with no Spark running. Closing checks that nothing is left. */
public final class FakeTask implements AutoCloseable {
    public final TaskMemoryManager memory;
    public final TaskMetrics metrics = TaskMetrics.empty();
    public final Resources resources;
    public final Spiller spiller;
    private final Budget budget = Budget.root().child("task", Long.MAX_VALUE);
    private final Path folder;
    private final long bytes;

    /** Where pages are. */
    public enum Pages {
        HEAP,
        DIRECT_BUFFERS,
        SCOPES
    }

    public FakeTask(long bytes, Pages pages, String codec, long spillRecords) throws IOException {
        this.bytes = bytes;
        SparkConf conf = new SparkConf(false)
                .set("spark.memory.offHeap.enabled", Boolean.toString(pages != Pages.HEAP))
                .set("spark.memory.offHeap.size", Long.toString(bytes))
                .set("spark.memory.storageFraction", "0");
        memory = new TaskMemoryManager(new UnifiedMemoryManager(conf, bytes, 0, 1), 0);
        folder = Files.createTempDirectory("chagres-task");
        BlockFormat format = Payloads.format(codec);
        resources = new Resources(
                pages == Pages.SCOPES ? new ScopedPages(budget) : new DirectBuffers(),
                SpillTracer.NONE,
                new Counters(),
                () -> folder.resolve(UUID.randomUUID().toString()),
                format,
                format,
                spillRecords,
                Long.MAX_VALUE);
        spiller = new Spiller(resources, metrics, format);
    }

    public long count(String counter) {
        return resources.counters().snapshot().get(counter);
    }

    /** Has another consumer, on another thread, ask for all of the task's memory. Returns what it got. */
    public long squeeze() {
        return CompletableFuture.supplyAsync(this::squeezeOnThisThread).join();
    }

    private MemoryConsumer rival() {
        return new MemoryConsumer(memory, memory.getTungstenMemoryMode()) {
            @Override
            public long spill(long size, MemoryConsumer trigger) {
                return 0;
            }
        };
    }

    public long squeezeOnThisThread() {
        MemoryConsumer rival = rival();
        long granted = rival.acquireMemory(bytes);
        rival.freeMemory(granted);
        return granted;
    }

    /** Has another consumer ask for a spill whose write fails, and go on, as Spark's hash aggregation does. */
    public void failASpill() {
        long held = memory.getMemoryConsumptionForThisTask();
        Thread.currentThread().interrupt();
        try {
            assertThatThrownBy(this::squeezeOnThisThread).isInstanceOf(RuntimeException.class);
        } finally {
            Thread.interrupted();
        }
        rival().freeMemory(memory.getMemoryConsumptionForThisTask() - held); // What Spark granted before it threw.
    }

    /** The size of the spill files, which have no names. */
    public long bytesOnDisk() throws IOException {
        long size = 0;
        for (File descriptor : new File("/proc/self/fd").listFiles()) {
            try {
                size += Files.readSymbolicLink(descriptor.toPath()).startsWith(folder) ? descriptor.length() : 0;
            } catch (NoSuchFileException e) {
                // Closed since it was listed.
            }
        }
        return size;
    }

    @Override
    public void close() throws IOException {
        assertThat(memory.getMemoryConsumptionForThisTask()).isZero();
        assertThat(resources.offHeap().live()).isZero();
        assertThat(bytesOnDisk()).isZero();
        budget.close();
        Files.delete(folder);
    }
}
