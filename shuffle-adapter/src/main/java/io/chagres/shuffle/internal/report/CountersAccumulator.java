package io.chagres.shuffle.internal.report;

import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.spark.util.AccumulatorV2;
import org.slf4j.LoggerFactory;

/**
 * The Spark accumulator that carries the tasks' counters to the driver. An application has one. It has no name, so
 * Spark keeps it out of the UI and the event log. Any thread may call.
 */
public final class CountersAccumulator extends AccumulatorV2<CountersAccumulator, CountersAccumulator> {
    private static final long serialVersionUID = 1L;
    private static final int MAX_WARNINGS = 20;

    /** A task that outlives its stage adds counts that nobody takes. They are dropped this many stages on. */
    private static final int STAGES_KEPT = 10_000;

    private record Key(int stage, int shuffle) {}

    private transient Map<Key, Counters> counts = new HashMap<>();
    private transient Set<String> warned = new HashSet<>();

    /** For a task: where to count what it does for one shuffle. */
    public synchronized Counters counters(int stage, int shuffle, Counters executor) {
        return counts.computeIfAbsent(new Key(stage, shuffle), key -> new Counters(executor));
    }

    /** For the driver: removes the counts of a stage, and returns them by shuffle. */
    synchronized Map<Integer, Counters> take(int stage) {
        Map<Integer, Counters> taken = new TreeMap<>();
        counts.forEach((key, counters) -> {
            if (key.stage == stage) {
                taken.put(key.shuffle, counters);
            }
        });
        counts.keySet().removeIf(key -> key.stage == stage || key.stage < stage - STAGES_KEPT);
        return taken;
    }

    @Override
    public synchronized void add(CountersAccumulator other) {
        other.entries()
                .forEach((key, counters) ->
                        counts.computeIfAbsent(key, unused -> new Counters()).addAll(counters));
    }

    @Override
    public synchronized void merge(AccumulatorV2<CountersAccumulator, CountersAccumulator> task) {
        add(task.value());
        for (Counters counters : task.value().entries().values()) {
            for (String warning : counters.notes(Topic.WARNING)) {
                if (warned.size() < MAX_WARNINGS && warned.add(warning)) {
                    LoggerFactory.getLogger(Report.LOGGER).warn(warning);
                }
            }
        }
    }

    private synchronized Map<Key, Counters> entries() {
        return new HashMap<>(counts);
    }

    @Override
    public CountersAccumulator value() {
        return this;
    }

    @Override
    public synchronized boolean isZero() {
        return counts.isEmpty();
    }

    @Override
    public CountersAccumulator copy() {
        CountersAccumulator copy = new CountersAccumulator();
        copy.add(this);
        return copy;
    }

    @Override
    public CountersAccumulator copyAndReset() {
        return new CountersAccumulator();
    }

    @Override
    public synchronized void reset() {
        counts.clear();
    }

    /** A Spark that lacks this method sends the counts with its heartbeats too, and does not add those up. */
    @Override
    public boolean excludeFromHeartbeat() {
        return true;
    }

    /** Spark's version would print the value, which is this very object, and so never end. */
    @Override
    public String toString() {
        return "Chagres's counts";
    }

    private void writeObject(ObjectOutputStream out) throws IOException {
        out.defaultWriteObject();
        Map<Key, Counters> entries = entries();
        out.writeInt(entries.size());
        for (Map.Entry<Key, Counters> entry : entries.entrySet()) {
            out.writeInt(entry.getKey().stage);
            out.writeInt(entry.getKey().shuffle);
            entry.getValue().writeTo(out);
        }
    }

    private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
        in.defaultReadObject();
        counts = new HashMap<>();
        warned = new HashSet<>();
        for (int left = in.readInt(); left > 0; left--) {
            counts.put(new Key(in.readInt(), in.readInt()), Counters.readFrom(in));
        }
    }
}
