package io.chagres.benchmarks.soak;

import io.chagres.memory.MemorySnapshot;
import java.io.File;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** What must stay flat in an executor. */
enum Vital {
    LIVE("live native memory", "MiB", 1),
    POOLED("pooled native memory", "MiB", 8),
    HEAP("heap after a collection", "MiB", 8),
    RESIDENT("resident size", "MiB", 32),
    THREADS("threads", "count", 3),
    DESCRIPTORS("descriptors", "count", 3);

    private static final double MIB = 1 << 20;

    final String label;
    final String unit;

    /** How far it may rise: the JIT, caches and thread pools all move a little. */
    final double slack;

    Vital(String label, String unit, double slack) {
        this.label = label;
        this.unit = unit;
        this.slack = slack;
    }

    /** Of this process. A leaked scope is a failure at once. */
    static Map<Vital, Double> measure() {
        System.gc();
        MemorySnapshot snapshot = MemorySnapshot.take();
        if (!snapshot.leaks().isEmpty()) {
            throw new IllegalStateException("scopes have leaked:\n" + snapshot);
        }
        Map<Vital, Double> vitals = new HashMap<>(); // Kryo cannot read an EnumMap back.
        vitals.put(LIVE, snapshot.root().live() / MIB);
        vitals.put(POOLED, snapshot.root().pooled() / MIB);
        vitals.put(HEAP, snapshot.heapUsed() / MIB);
        vitals.put(RESIDENT, snapshot.resident() / MIB);
        vitals.put(THREADS, entries("/proc/self/task"));
        vitals.put(DESCRIPTORS, entries("/proc/self/fd"));
        return vitals;
    }

    private static double entries(String folder) {
        return Objects.requireNonNull(new File(folder).list()).length;
    }
}
