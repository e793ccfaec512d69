package io.chagres.shuffle;

import io.chagres.shuffle.internal.entry.ActiveShuffle;
import io.chagres.shuffle.internal.entry.Capabilities;
import io.chagres.shuffle.internal.entry.ChagresHandle;
import io.chagres.shuffle.internal.entry.Engine;
import io.chagres.shuffle.internal.read.Slice;
import io.chagres.shuffle.internal.record.DirectTypes;
import io.chagres.shuffle.internal.report.CountersAccumulator;
import io.chagres.shuffle.internal.report.Recorder;
import io.chagres.shuffle.internal.report.Report;
import io.chagres.shuffle.internal.report.ReportFile;
import io.chagres.spark.internal.Settings;
import java.security.SecureRandom;
import java.util.Map;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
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
    private final Capabilities capabilities;
    private final @Nullable String whyStock;
    private final byte[] secret = new byte[32];
    private final Report report = new Report();
    private final @Nullable ReportFile reportFile;
    private final ActiveShuffle running;
    private volatile @Nullable Engine engine;
    private volatile @Nullable Recorder recorder;

    /** Called by Spark, on the driver and on each executor. */
    public ChagresShuffleManager(SparkConf conf, boolean isDriver) {
        super(conf);
        settings = Settings.read(conf);
        String version = org.apache.spark.package$.MODULE$.SPARK_VERSION();
        capabilities = new Capabilities(conf, settings, version, isDriver, super.shuffleBlockResolver());
        whyStock = capabilities.whyStock();
        reportFile = isDriver && settings.report() != null ? new ReportFile(conf, settings.report()) : null;
        running = new ActiveShuffle(whyStock, report, () -> engine);
        if (isDriver) {
            capabilities.checkNamedTransport();
            new SecureRandom().nextBytes(secret);
            if (whyStock != null) {
                LoggerFactory.getLogger(ChagresShuffleManager.class)
                        .warn("Chagres leaves every shuffle to Spark, because {}", whyStock);
            }
        }
        running.begin();
    }

    @Override
    public IndexShuffleBlockResolver shuffleBlockResolver() {
        return capabilities.resolver();
    }

    @Override
    public <K, V, C> ShuffleHandle registerShuffle(int shuffleId, ShuffleDependency<K, V, C> dependency) {
        if (!capabilities.fitsSpark()) {
            return super.registerShuffle(shuffleId, dependency);
        }
        SparkContext spark = dependency.rdd().context();
        String why = whyStock;
        if (why == null && !settings.isEnabled(spark.getLocalProperty(Settings.ENABLED))) {
            why = Settings.ENABLED + " is false";
        }
        CountersAccumulator accumulator = recorder(spark).register(shuffleId, why);
        return why == null
                ? new ChagresHandle<>(
                        shuffleId,
                        dependency,
                        secret,
                        DirectTypes.of(dependency.serializer(), spark.env()),
                        accumulator)
                : super.registerShuffle(shuffleId, dependency);
    }

    private synchronized Recorder recorder(SparkContext spark) {
        if (recorder == null) {
            recorder = Recorder.start(spark, report);
        }
        return recorder;
    }

    @Override
    public <K, V> ShuffleWriter<K, V> getWriter(
            ShuffleHandle handle, long mapId, TaskContext context, ShuffleWriteMetricsReporter metrics) {
        // Also for our shuffles: this call lists the map for clean-up, and an unused writer holds nothing.
        ShuffleWriter<K, V> stock = super.getWriter(handle, mapId, context, metrics);
        return handle instanceof ChagresHandle<?, ?, ?> ours ? engine().writer(ours, mapId, context, metrics) : stock;
    }

    @Override
    public <K, C> ShuffleReader<K, C> getReader(
            ShuffleHandle handle,
            int startMap,
            int endMap,
            int startPartition,
            int endPartition,
            TaskContext context,
            ShuffleReadMetricsReporter metrics) {
        if (!(handle instanceof ChagresHandle<?, ?, ?> ours)) {
            return super.getReader(handle, startMap, endMap, startPartition, endPartition, context, metrics);
        }
        Slice slice = new Slice(startMap, endMap, startPartition, endPartition);
        return engine().reader(ours, slice, context, metrics);
    }

    /** How this JVM last read another executor's blocks, and why that way. The wording may change. */
    public String transport() {
        return whyStock == null ? engine().transport() : "Spark's own, because " + whyStock;
    }

    /** What the shuffles in this JVM have done so far, by the names in docs/spark-report.md. */
    public Map<String, Long> counters() {
        return whyStock == null ? engine().counters() : Map.of();
    }

    /** On the driver: what each shuffle has done in the stages that have ended, as the JSON of docs/spark-report.md. */
    public String report() {
        Recorder started = recorder;
        if (started != null) {
            started.catchUp();
        }
        return report.json();
    }

    private synchronized Engine engine() {
        if (engine == null) {
            engine = capabilities.startEngine(SparkEnv.get());
        }
        return engine;
    }

    @Override
    public void stop() {
        running.end();
        Engine started = engine;
        try {
            if (recorder != null || !report.operators().isEmpty()) {
                LoggerFactory.getLogger(Report.LOGGER).info(report.summary());
            }
            if (reportFile != null) {
                reportFile.write(report.json());
            }
            if (started != null) {
                started.close();
            }
        } finally {
            super.stop();
        }
    }
}
