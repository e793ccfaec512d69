package io.chagres.shuffle.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.Budget;
import io.chagres.shuffle.internal.report.Counters;
import io.chagres.shuffle.internal.resource.Buffers;
import io.chagres.shuffle.internal.resource.Compression;
import io.chagres.shuffle.internal.resource.Resources;
import java.io.IOException;
import java.nio.file.Files;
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

    private final Budget budget = Budget.root().child("task", Long.MAX_VALUE);
    private final Path folder;
    private final long bytes;

    public FakeTask(long bytes, boolean offHeap, boolean compress, long spillRecords) throws IOException {
        this.bytes = bytes;
        SparkConf conf = new SparkConf(false)
                .set("spark.memory.offHeap.enabled", Boolean.toString(offHeap))
                .set("spark.memory.offHeap.size", Long.toString(bytes))
                .set("spark.memory.storageFraction", "0");
        memory = new TaskMemoryManager(new UnifiedMemoryManager(conf, bytes, 0, 1), 0);
        folder = Files.createTempDirectory("chagres-task");
        resources = new Resources(
                new Buffers(budget, 1 << 20),
                budget,
                new Counters(),
                () -> folder.resolve(UUID.randomUUID().toString()),
                new Compression(conf.set("spark.shuffle.compress", Boolean.toString(compress)), null),
                spillRecords);
    }

    public long count(String counter) {
        return resources.counters().snapshot().get(counter);
    }

    /** Has another consumer, on another thread, ask for all of the task's memory. Returns what it got. */
    public long squeeze() {
        MemoryConsumer rival = new MemoryConsumer(memory, memory.getTungstenMemoryMode()) {
            @Override
            public long spill(long size, MemoryConsumer trigger) {
                return 0;
            }
        };
        return CompletableFuture.supplyAsync(() -> {
                    long granted = rival.acquireMemory(bytes);
                    rival.freeMemory(granted);
                    return granted;
                })
                .join();
    }

    @Override
    public void close() throws IOException {
        assertThat(memory.getMemoryConsumptionForThisTask()).isZero();
        assertThat(resources.buffers().taken()).isZero();
        resources.buffers().close();
        budget.close();
        Files.delete(folder);
    }
}
