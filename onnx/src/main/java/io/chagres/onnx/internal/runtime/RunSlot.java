package io.chagres.onnx.internal.runtime;

import io.chagres.ffi.onnx.OrtCall;
import io.chagres.ffi.onnx.OrtException;
import io.chagres.ffi.onnx.OrtValue;
import java.util.List;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/** Holds the reusable arguments of one run at a time, and lets the {@link Watchdog} stop that run. */
final class RunSlot {
    final OrtCall call;

    private volatile @Nullable Cancellation running;
    private @Nullable String stopped;
    private int runs;

    RunSlot(OrtCall call) {
        this.call = call;
        Watchdog.add(this);
    }

    /**
     * Runs on the inputs that are bound.
     *
     * @throws CancellationException if the limits ended it
     */
    List<OrtValue> run(int[] outputs, Cancellation limits) {
        String early = limits.reason();
        if (early != null) {
            throw cancelled(early);
        }
        runs++;
        running = limits;
        try {
            Watchdog.wake();
            return call.run(outputs);
        } catch (OrtException e) {
            String reason = finish();
            throw reason != null ? cancelled(reason) : e;
        } finally {
            String _ = finish();
        }
    }

    private static CancellationException cancelled(String reason) {
        return new CancellationException("run: stopped, because " + reason + ".");
    }

    /** True at the first run, and now and then after it. */
    boolean isDueForCount() {
        return (runs & 1023) == 1;
    }

    private synchronized @Nullable String finish() {
        running = null;
        String reason = stopped;
        if (reason != null) {
            stopped = null;
            call.terminate(false);
        }
        return reason;
    }

    /** Stops the run if its limits say so. Returns whether there is one. */
    @SuppressWarnings("ReferenceEquality") // It asks whether that very call is still running.
    boolean inspect() {
        Cancellation limits = running;
        if (limits == null) {
            return false;
        }
        String reason;
        try {
            reason = limits.reason();
        } catch (RuntimeException | Error e) { // The user's code must not end the watch over other runs.
            reason = "its test for cancellation threw " + e;
        }
        synchronized (this) {
            if (reason != null && running == limits) {
                stopped = reason;
                call.terminate(true);
            }
        }
        return true;
    }

    void close() {
        Watchdog.remove(this);
        call.close();
    }
}
