package io.chagres.onnx.internal.runtime;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The deadline, the cancellation and the interrupt that end the runs of one call early. Any thread may ask. */
public final class Cancellation {
    private final Thread caller = Thread.currentThread();
    private final long start;
    private final @Nullable Duration timeout;
    private final BooleanSupplier cancelled;

    /** The time starts now, and the calling thread is the one whose interrupt counts. */
    public Cancellation(@Nullable Duration timeout, BooleanSupplier cancelled) {
        this.start = timeout == null ? 0 : System.nanoTime();
        this.timeout = timeout;
        this.cancelled = cancelled;
    }

    /** Only an interrupt of the calling thread ends the call. */
    public static Cancellation none() {
        return new Cancellation(null, () -> false);
    }

    /** Why the call must end, or null. */
    @Nullable
    String reason() {
        if (caller.isInterrupted()) {
            return "its thread was interrupted";
        }
        if (timeout != null && System.nanoTime() - start >= TimeUnit.NANOSECONDS.convert(timeout)) {
            return "it passed its deadline of " + TimeUnit.MILLISECONDS.convert(timeout) + " ms";
        }
        return cancelled.getAsBoolean() ? "it was cancelled" : null;
    }
}
