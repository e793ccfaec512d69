package io.chagres.memory.internal.jfr;

import jdk.jfr.FlightRecorder;
import org.jspecify.annotations.Nullable;

/**
 * The kinds of Flight Recorder event. Until something starts the recorder, {@link #begin} reads one field and loads none
 * of its machinery; while a kind is off, it allocates nothing. Any thread may call.
 */
public enum Trace {
    ALLOCATION(1 << 20),
    REGISTRATION(0),
    TRANSFER(64 << 10),
    SPILL(0),
    COLLECTIVE(0);

    /** A runtime that was cut down with jlink may lack it. */
    private static final boolean RECORDER =
            ModuleLayer.boot().findModule("jdk.jfr").isPresent();

    final long leastBytes;

    Trace(long leastBytes) {
        this.leastBytes = leastBytes;
    }

    /** An event that has begun. One that fails is never ended, and so not recorded. */
    public interface Span {
        /** {@code subject} is the budget, device, connection, task or rank, and is recorded as its text. */
        void end(String operation, long bytes, Object subject);
    }

    /** Null unless work on up to this many bytes is to be recorded. */
    public @Nullable Span begin(long bytes) {
        return bytes >= leastBytes && RECORDER && FlightRecorder.isInitialized() ? Events.begin(this) : null;
    }
}
