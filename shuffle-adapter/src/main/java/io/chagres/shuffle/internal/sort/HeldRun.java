package io.chagres.shuffle.internal.sort;

import io.chagres.shuffle.internal.format.Payload;
import java.io.IOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A run that is read from memory, and from a file once another consumer has needed that memory. */
public final class HeldRun implements Payload {
    private final Object lock;
    private final SpilledRuns<?> spilled;
    private @Nullable Payload source;
    private @Nullable Payload measured;

    /** The owner of the memory holds {@code lock} whenever it spills or frees. */
    public HeldRun(Object lock, SpilledRuns<?> spilled, Payload inMemory) {
        this.lock = lock;
        this.spilled = spilled;
        this.source = inMemory;
    }

    /** Writes out what has not been read. The caller holds the lock, and calls this once. */
    public void park(long memoryBytes) throws IOException {
        source = source == null || source.nextLength() < 0 ? null : spilled.park(source, memoryBytes);
    }

    @Override
    public int nextLength() throws IOException {
        synchronized (lock) {
            spilled.checkUsable();
            int length = source == null ? -1 : source.nextLength();
            measured = length < 0 ? null : source;
            return length;
        }
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // After a spill in between, the caller must ask for the length again.
    public int read(byte[] into, int offset) throws IOException {
        synchronized (lock) {
            spilled.checkUsable();
            Payload run = Objects.requireNonNull(measured);
            measured = null; // Otherwise it would keep the pages of a spilled run on the heap.
            return run == source ? run.read(into, offset) : 0;
        }
    }
}
