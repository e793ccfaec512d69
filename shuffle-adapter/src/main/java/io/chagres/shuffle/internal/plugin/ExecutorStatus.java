package io.chagres.shuffle.internal.plugin;

import io.chagres.shuffle.internal.entry.ActiveShuffle;
import io.chagres.shuffle.internal.entry.Engine;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** What an executor tells the driver about itself. */
record ExecutorStatus(String id, String host, String transport, List<String> findings, Map<String, Long> counters) {
    static ExecutorStatus now(String id, String host) {
        ActiveShuffle running = ActiveShuffle.get();
        Engine engine = running.engine().get();
        if (engine != null) {
            return new ExecutorStatus(id, host, engine.transport(), engine.findings(), engine.counters());
        }
        String transport = running.whyStock() == null
                ? "none: it has not run a shuffle task yet"
                : "Spark's own, because " + running.whyStock();
        return new ExecutorStatus(id, host, transport, List.of(), Map.of());
    }

    long count(String counter) {
        return counters.getOrDefault(counter, 0L);
    }

    /** Only the JDK's own classes, because Spark's RPC does not see those of {@code --jars}. */
    Object message() {
        return new ArrayList<>(List.of(id, host, transport, findings, counters));
    }

    @SuppressWarnings("unchecked") // It is what message() made.
    static ExecutorStatus of(Object message) {
        List<Object> parts = (List<Object>) message;
        return new ExecutorStatus(
                (String) parts.get(0), (String) parts.get(1), (String) parts.get(2), (List<String>) parts.get(3), (Map<
                                String, Long>)
                        parts.get(4));
    }
}
