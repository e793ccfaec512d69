package io.chagres.shuffle.internal;

import io.chagres.memory.Budget;
import io.chagres.shuffle.internal.entry.ChagresHandle;
import io.chagres.shuffle.internal.entry.Engine;
import io.chagres.shuffle.internal.entry.Settings;
import io.chagres.shuffle.internal.peer.Peers;
import io.chagres.shuffle.internal.read.BlockReader;
import io.chagres.shuffle.internal.read.ReadTask;
import io.chagres.shuffle.internal.resource.Buffers;
import io.chagres.shuffle.internal.resource.Counters;
import io.chagres.shuffle.internal.resource.Resources;
import io.chagres.shuffle.internal.write.PageWriter;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter;
import org.apache.spark.shuffle.ShuffleWriter;
import org.slf4j.LoggerFactory;

/** One executor's shuffle: what its tasks share, and the writers and readers made from that. */
public final class ShuffleEngine implements Engine {
    private final IndexShuffleBlockResolver resolver;
    private final Budget capped;
    private final Resources resources;
    private final Peers peers;

    /** Called by {@link Engine#load}. */
    public ShuffleEngine(Settings settings, IndexShuffleBlockResolver resolver) {
        SparkEnv env = SparkEnv.get();
        SparkConf conf = env.conf();
        this.resolver = resolver;
        capped = Budget.root().child("spark.chagres.nativeMemory", settings.nativeMemory());
        // Buffers can move to the heap and connections cannot, so half of the cap is kept for connections.
        Buffers buffers = new Buffers(capped, settings.nativeMemory() / 2);
        resources = new Resources(
                buffers,
                Budget.root().child("shuffle pages", Long.MAX_VALUE),
                new Counters(),
                () -> env.blockManager()
                        .diskBlockManager()
                        .createTempLocalBlock()
                        ._2()
                        .toPath(),
                conf.getBoolean("spark.shuffle.compress", false),
                conf.getLong("spark.shuffle.spill.numElementsForceSpillThreshold", Long.MAX_VALUE));
        peers = new Peers(env, settings, resolver, capped, buffers);
    }

    @Override
    public <K, V, C> ShuffleWriter<K, V> writer(
            ChagresHandle<K, V, C> handle, long mapId, TaskContext context, ShuffleWriteMetricsReporter metrics) {
        peers.start(handle.secret());
        return new PageWriter<>(resources, resolver, handle.dependency(), mapId, context, metrics);
    }

    @Override
    public <K, V, C> ShuffleReader<K, C> reader(
            ChagresHandle<K, V, C> handle, Slice slice, TaskContext context, ShuffleReadMetricsReporter metrics) {
        peers.start(handle.secret());
        ReadTask task = new ReadTask(resources, peers, handle.shuffleId(), context, metrics);
        return new BlockReader<>(task, handle.dependency(), slice);
    }

    @Override
    public byte[] card() {
        return peers.card();
    }

    @Override
    public String transport() {
        return peers.lastRoute();
    }

    @Override
    public Map<String, Long> counters() {
        Map<String, Long> counters = resources.counters().snapshot();
        counters.put("nativeBytes", capped.live());
        counters.put("peakNativeBytes", capped.peak());
        counters.put("offHeapPageBytes", resources.offHeapPages().live());
        counters.put("buffersInUse", (long) resources.buffers().taken());
        return counters;
    }

    @Override
    public void close() {
        peers.close();
        try {
            resources.buffers().close();
            resources.offHeapPages().close();
            capped.close();
        } catch (IllegalStateException e) {
            // Spark stops without waiting for the tasks that it has killed.
            LoggerFactory.getLogger(ShuffleEngine.class).debug("Memory is still in use at shutdown", e);
        }
    }
}
