package io.chagres.shuffle.internal.plugin;

import com.codahale.metrics.Gauge;
import io.chagres.shuffle.internal.entry.ActiveShuffle;
import io.chagres.shuffle.internal.report.BestEffort;
import io.chagres.shuffle.internal.report.Figures;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.SparkContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerExecutorRemoved;
import org.jspecify.annotations.Nullable;

/** Offers the report's totals as gauges, keeps the executors' statuses, and adds the tab. */
public final class ChagresDriverPlugin implements DriverPlugin {
    private static final String TAB = "its tab";

    private final Map<String, ExecutorStatus> executors = new ConcurrentHashMap<>();
    private @Nullable SparkContext spark;

    @Override
    public Map<String, String> init(SparkContext context, PluginContext plugin) {
        spark = context;
        BestEffort.run(
                TAB,
                () -> context.addSparkListener(new SparkListener() {
                    @Override
                    public void onExecutorRemoved(SparkListenerExecutorRemoved event) {
                        executors.remove(event.executorId());
                    }
                }));
        return Map.of();
    }

    /** By now the context has its UI. In local mode the executor shares our prefix, so these names have one more. */
    @Override
    public void registerMetrics(String appId, PluginContext plugin) {
        BestEffort.run("its metrics", () -> {
            for (String name : Figures.NONE.byName().keySet()) {
                plugin.metricRegistry().register("total." + name, (Gauge<Number>)
                        () -> ActiveShuffle.get().report().total().byName().getOrDefault(name, 0));
            }
        });
        BestEffort.run(TAB, () -> {
            if (spark != null && spark.ui().isDefined()) {
                ChagresTab.attach(spark.ui().get(), this::page);
            }
        });
    }

    private Html page() {
        ActiveShuffle running = ActiveShuffle.get();
        String headline = running.whyStock() == null
                ? running.report().headline()
                : "Every shuffle is left to Spark, because " + running.whyStock() + ".";
        return Html.group(List.of(
                Tables.shuffles(headline, running.report().shuffles()),
                Tables.operators(running.report().operators()),
                Tables.executors(executors())));
    }

    private List<ExecutorStatus> executors() {
        return executors.values().stream()
                .sorted(Comparator.comparingInt(
                                (ExecutorStatus status) -> status.id().length())
                        .thenComparing(ExecutorStatus::id))
                .toList();
    }

    @Override
    public @Nullable Object receive(Object message) {
        ExecutorStatus status = ExecutorStatus.of(message);
        executors.put(status.id(), status);
        return null;
    }
}
