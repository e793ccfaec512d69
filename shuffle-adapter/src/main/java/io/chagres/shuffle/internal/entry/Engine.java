package io.chagres.shuffle.internal.entry;

import io.chagres.shuffle.internal.files.HostFiles;
import io.chagres.shuffle.internal.files.MapFiles;
import io.chagres.shuffle.internal.read.BlockReader;
import io.chagres.shuffle.internal.read.PeerTransport;
import io.chagres.shuffle.internal.read.ReadTask;
import io.chagres.shuffle.internal.read.Slice;
import io.chagres.shuffle.internal.report.Counter;
import io.chagres.shuffle.internal.report.Counters;
import io.chagres.shuffle.internal.resource.Resources;
import io.chagres.shuffle.internal.resource.ShuffleTask;
import io.chagres.shuffle.internal.spark.Scala;
import io.chagres.shuffle.internal.spark.SparkLine;
import io.chagres.shuffle.internal.write.PageWriter;
import io.chagres.spark.internal.Settings;
import io.chagres.spark.internal.SparkOptions;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter;
import org.apache.spark.shuffle.ShuffleWriter;
import org.apache.spark.shuffle.sort.SortShuffleManager;
import org.apache.spark.util.TaskCompletionListener;

/** One executor's shuffle: what its tasks share, and the writers and readers made from that. Any thread may call. */
public final class Engine {
    /** The names in {@link #counters} that tell what is held now. The others are those of a task's counts. */
    public static final List<String> LEVELS = List.of("nativeBytes", "pinnedBytes", "offHeapPageBytes", "buffersInUse");

    private final SparkLine line;
    private final IndexShuffleBlockResolver resolver;
    private final PeerTransport peers;
    private final Runnable closeNative;
    private final Resources resources;
    private final HostFiles host;
    private final boolean mayBatch;
    private volatile String lastRoute = "none: no block of another executor has been read";

    Engine(
            SparkEnv env,
            Settings settings,
            SparkLine line,
            IndexShuffleBlockResolver resolver,
            NativeSupport.Parts parts) {
        SparkConf conf = env.conf();
        this.line = line;
        this.resolver = resolver;
        peers = parts.peers();
        closeNative = parts.close();
        resources = Resources.of(env, parts.offHeap(), parts.tracer());
        host = new HostFiles(
                env.blockManager(),
                new MapFiles(resolver, conf),
                settings.transport() == Settings.Transport.AUTO,
                settings.timeout());
        mayBatch = !resources.blocks().isEncrypted()
                && !SparkOptions.flag(conf, "spark.shuffle.useOldFetchProtocol", false);
    }

    public <K, V> ShuffleWriter<K, V> writer(
            ChagresHandle<?, ?, ?> handle, long mapId, TaskContext context, ShuffleWriteMetricsReporter metrics) {
        return new PageWriter<>(begin(handle, context), resolver, mapId, metrics);
    }

    public <K, C> ShuffleReader<K, C> reader(
            ChagresHandle<?, ?, ?> handle, Slice slice, TaskContext context, ShuffleReadMetricsReporter metrics) {
        boolean batches =
                mayBatch && SortShuffleManager.canUseBatchFetch(slice.startPartition(), slice.endPartition(), context);
        return new BlockReader<>(
                new ReadTask(begin(handle, context), host, peers, route -> lastRoute = route, metrics, batches), slice);
    }

    private ShuffleTask begin(ChagresHandle<?, ?, ?> handle, TaskContext context) {
        peers.start(handle.secret());
        Counters counters = handle.accumulator().counters(context.stageId(), handle.shuffleId(), resources.counters());
        context.addTaskCompletionListener((TaskCompletionListener) ended -> countPeaks(counters));
        return new ShuffleTask(
                resources.countingIn(counters), line, Scala.erased(handle.dependency()), handle.directTypes(), context);
    }

    private void countPeaks(Counters counters) {
        PeerTransport.Usage usage = peers.usage();
        counters.add(Counter.PEAK_NATIVE_BYTES, usage.peakNativeBytes());
        counters.add(Counter.PEAK_PINNED_BYTES, usage.peakPinnedBytes());
        counters.add(Counter.PEAK_OFF_HEAP_PAGE_BYTES, resources.offHeap().peak());
    }

    /** How it last read another executor's blocks, and why that way. */
    public String transport() {
        return lastRoute;
    }

    /** What this executor can and cannot use, a line each, with the fix where there is one. */
    public List<String> findings() {
        return peers.findings();
    }

    public Map<String, Long> counters() {
        countPeaks(resources.counters());
        PeerTransport.Usage usage = peers.usage();
        Map<String, Long> counters = resources.counters().snapshot();
        counters.put("nativeBytes", usage.nativeBytes());
        counters.put("pinnedBytes", usage.pinnedBytes());
        counters.put("offHeapPageBytes", resources.offHeap().live());
        counters.put("buffersInUse", usage.buffersInUse());
        return counters;
    }

    public void close() {
        peers.close();
        closeNative.run();
    }
}
