package io.chagres.shuffle;

import io.chagres.shuffle.internal.entry.AnsweringResolver;
import io.chagres.shuffle.internal.entry.ChagresHandle;
import io.chagres.shuffle.internal.entry.Engine;
import io.chagres.shuffle.internal.entry.Settings;
import io.chagres.shuffle.internal.entry.Support;
import java.security.SecureRandom;
import java.util.Map;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter;
import org.apache.spark.shuffle.ShuffleWriter;
import org.apache.spark.shuffle.sort.SortShuffleManager;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The value of {@code spark.shuffle.manager}. The driver decides whether a shuffle takes Chagres's path
 * or Spark's own, and its handle carries the decision to the executors. Any thread may call.
 */
public final class ChagresShuffleManager extends SortShuffleManager {
    private final Settings settings;
    private final IndexShuffleBlockResolver resolver;
    private final @Nullable String whyStock;
    private final byte[] secret = new byte[32];
    private @Nullable Engine engine;

    /** Called by Spark, on the driver and on each executor. */
    public ChagresShuffleManager(SparkConf conf, boolean isDriver) {
        super(conf);
        Support.checkSpark(org.apache.spark.package$.MODULE$.SPARK_VERSION());
        settings = Settings.read(conf);
        resolver = new AnsweringResolver(conf, super.shuffleBlockResolver(), () -> engine().card());
        whyStock = Support.whyStock(conf, Runtime.version().feature());
        if (isDriver) {
            Support.checkNamedTransport(conf, settings, whyStock);
            new SecureRandom().nextBytes(secret);
            if (whyStock != null) {
                LoggerFactory.getLogger(ChagresShuffleManager.class)
                        .warn("Chagres leaves every shuffle to Spark, because {}", whyStock);
            }
        }
    }

    @Override
    public IndexShuffleBlockResolver shuffleBlockResolver() {
        return resolver;
    }

    @Override
    public <K, V, C> ShuffleHandle registerShuffle(int shuffleId, ShuffleDependency<K, V, C> dependency) {
        return whyStock == null
                ? new ChagresHandle<>(shuffleId, dependency, secret)
                : super.registerShuffle(shuffleId, dependency);
    }

    @Override
    @SuppressWarnings("unchecked") // Spark passes the handle of a dependency on K and V.
    public <K, V> ShuffleWriter<K, V> getWriter(
            ShuffleHandle handle, long mapId, TaskContext context, ShuffleWriteMetricsReporter metrics) {
        // Also for our shuffles: this call lists the map for clean-up, and an unused writer holds nothing.
        ShuffleWriter<K, V> stock = super.getWriter(handle, mapId, context, metrics);
        return handle instanceof ChagresHandle
                ? engine().writer((ChagresHandle<K, V, ?>) handle, mapId, context, metrics)
                : stock;
    }

    @Override
    @SuppressWarnings("unchecked") // Spark passes the handle of a dependency on K and C.
    public <K, C> ShuffleReader<K, C> getReader(
            ShuffleHandle handle,
            int startMap,
            int endMap,
            int startPartition,
            int endPartition,
            TaskContext context,
            ShuffleReadMetricsReporter metrics) {
        if (!(handle instanceof ChagresHandle)) {
            return super.getReader(handle, startMap, endMap, startPartition, endPartition, context, metrics);
        }
        Engine.Slice slice = new Engine.Slice(startMap, endMap, startPartition, endPartition);
        return engine().reader((ChagresHandle<K, ?, C>) handle, slice, context, metrics);
    }

    /** How this JVM last read another executor's blocks, and why that way. The wording may change. */
    public String transport() {
        return whyStock == null ? engine().transport() : "Spark's own, because " + whyStock;
    }

    /** What the shuffles in this JVM have done so far, by the names in docs/spark-shuffle.md. */
    public Map<String, Long> counters() {
        return whyStock == null ? engine().counters() : Map.of();
    }

    private synchronized Engine engine() {
        if (engine == null) {
            engine = Engine.load(settings, resolver);
        }
        return engine;
    }

    @Override
    public void stop() {
        Engine started;
        synchronized (this) {
            started = engine;
        }
        try {
            if (started != null) {
                started.close();
            }
        } finally {
            super.stop();
        }
    }
}
