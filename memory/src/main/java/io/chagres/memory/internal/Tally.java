package io.chagres.memory.internal;

import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** A count with no limit, which is part of its parent's. Any thread may call. */
final class Tally {
    private final @Nullable Tally parent;
    private final AtomicLong bytes = new AtomicLong();

    Tally(@Nullable Tally parent) {
        this.parent = parent;
    }

    void add(long more) {
        for (Tally tally = this; tally != null; tally = tally.parent) {
            tally.bytes.addAndGet(more);
        }
    }

    long get() {
        return bytes.get();
    }
}
