package io.chagres.memory.internal;

import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** A count of bytes that has no limit, and that also adds to its parent's. Any thread may call. */
public final class ByteCounter {
    private final @Nullable ByteCounter parent;
    private final AtomicLong bytes = new AtomicLong();

    ByteCounter(@Nullable ByteCounter parent) {
        this.parent = parent;
    }

    public void add(long more) {
        for (ByteCounter tally = this; tally != null; tally = tally.parent) {
            tally.bytes.addAndGet(more);
        }
    }

    public long get() {
        return bytes.get();
    }
}
