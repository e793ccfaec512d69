package io.chagres.onnx;

import io.chagres.onnx.internal.runtime.Cancellation;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What one call computes, and what ends it early. It is immutable. A call that is ended throws {@link
 * java.util.concurrent.CancellationException}, and the model stays usable. Interrupting the calling thread always does
 * that, and leaves it interrupted.
 *
 * <p>A run is looked at every 10 ms, and stops before its next operator.
 */
public final class RunOptions {
    /** All outputs, with no deadline. */
    public static final RunOptions DEFAULT = new RunOptions(List.of(), null, () -> false);

    final List<String> outputs;

    private final @Nullable Duration timeout;
    private final BooleanSupplier cancelled;

    private RunOptions(List<String> outputs, @Nullable Duration timeout, BooleanSupplier cancelled) {
        this.outputs = outputs;
        this.timeout = timeout;
        this.cancelled = cancelled;
    }

    /** Has {@link OnnxModel#run} give only these outputs, or all if there are no names. */
    public RunOptions withOutputs(String... names) {
        return new RunOptions(List.of(names), timeout, cancelled);
    }

    /** Ends a call that has taken this long. */
    public RunOptions withTimeout(Duration limit) {
        return new RunOptions(outputs, Objects.requireNonNull(limit), cancelled);
    }

    /** Ends a call once the test is true. Another thread makes that test, so it must be quick and thread-safe. */
    public RunOptions withCancellation(BooleanSupplier isCancelled) {
        return new RunOptions(outputs, timeout, Objects.requireNonNull(isCancelled));
    }

    Cancellation start() {
        return new Cancellation(timeout, cancelled);
    }
}
