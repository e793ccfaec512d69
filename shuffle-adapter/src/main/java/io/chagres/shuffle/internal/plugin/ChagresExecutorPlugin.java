package io.chagres.shuffle.internal.plugin;

import com.codahale.metrics.Gauge;
import io.chagres.shuffle.internal.entry.ActiveShuffle;
import io.chagres.shuffle.internal.entry.Engine;
import io.chagres.shuffle.internal.report.BestEffort;
import io.chagres.shuffle.internal.report.Counter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskFailedReason;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Offers an executor's counters as gauges, and sends the driver its status when that has changed. */
public final class ChagresExecutorPlugin implements ExecutorPlugin {
    private static final long SHORTEST_PAUSE_SECONDS = 2;
    private static final long LONGEST_PAUSE_SECONDS = 10;

    private final Semaphore taskEnds = new Semaphore(0);
    private @Nullable Thread sender;

    @Override
    public void init(PluginContext context, Map<String, String> extraConf) {
        BestEffort.run("its metrics", () -> registerGauges(context));
        // An error that left this thread would end the executor.
        sender = new Thread(
                () -> BestEffort.run("its executors' statuses", () -> sendChanges(context)), "chagres-status");
        sender.setDaemon(true);
        sender.start();
    }

    private static void registerGauges(PluginContext context) {
        List<String> names = new ArrayList<>(Engine.LEVELS);
        for (Counter counter : Counter.values()) {
            names.add(counter.label);
        }
        for (String name : names) {
            context.metricRegistry().register(name, (Gauge<Long>) () -> {
                Engine engine = ActiveShuffle.get().engine().get();
                return engine == null ? 0L : engine.counters().getOrDefault(name, 0L);
            });
        }
    }

    private void sendChanges(PluginContext context) {
        ExecutorStatus sent = null;
        try {
            while (true) {
                taskEnds.tryAcquire(LONGEST_PAUSE_SECONDS, TimeUnit.SECONDS);
                taskEnds.drainPermits();
                sent = send(context, sent);
                TimeUnit.SECONDS.sleep(SHORTEST_PAUSE_SECONDS);
            }
        } catch (InterruptedException e) {
            // The executor is stopping.
        }
    }

    /** Returns what the driver now has. A message that is lost is sent again later. */
    private static @Nullable ExecutorStatus send(PluginContext context, @Nullable ExecutorStatus sent) {
        try {
            // The context's own hostname() throws on an executor.
            ExecutorStatus status = ExecutorStatus.now(
                    context.executorID(),
                    SparkEnv.get().blockManager().blockManagerId().host());
            if (!status.equals(sent)) {
                context.send(status.message());
            }
            return status;
        } catch (IOException | RuntimeException e) {
            LoggerFactory.getLogger(ChagresExecutorPlugin.class)
                    .debug("The driver did not get this executor's status", e);
            return sent;
        }
    }

    @Override
    public void onTaskSucceeded() {
        taskEnds.release();
    }

    @Override
    public void onTaskFailed(TaskFailedReason reason) {
        taskEnds.release();
    }

    @Override
    public void shutdown() {
        if (sender != null) {
            sender.interrupt();
        }
    }
}
