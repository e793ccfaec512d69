package io.chagres.shuffle.internal.resource;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLongArray;

/** One executor's counts. Any thread may call. */
public final class Counters {
    private final AtomicLongArray counts = new AtomicLongArray(Counter.values().length);

    @SuppressWarnings("EnumOrdinal") // The index never leaves this object.
    public void add(Counter counter, long amount) {
        counts.addAndGet(counter.ordinal(), amount);
    }

    public Map<String, Long> snapshot() {
        Map<String, Long> snapshot = new LinkedHashMap<>();
        for (Counter counter : Counter.values()) {
            snapshot.put(counter.label, counts.get(snapshot.size()));
        }
        return snapshot;
    }
}
